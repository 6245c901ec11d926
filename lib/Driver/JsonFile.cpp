#include "JsonFile.h"

#include "hrx/Support/File.h"

#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

namespace hrx {

namespace {
class TreeBuilder : nlohmann::json::json_sax_t {
public:
  explicit TreeBuilder(const std::string &text) : stream(text) {}

  Result<JsonValue> build() {
    if (!nlohmann::json::sax_parse(stream, static_cast<json_sax *>(this),
                                   nlohmann::json::input_format_t::json, /*strict=*/true,
                                   /*ignore_comments=*/true))
      return Failure{reason};
    return std::move(open.front().value.items.front());
  }

private:
  bool null() override { return add({JsonValue::Null}); }
  bool boolean(bool value) override { return add({JsonValue::Boolean, value ? "true" : "false"}); }
  bool number_integer(int64_t value) override {
    // Only an integer with a minus sign comes here.
    return add({JsonValue::Number, value == 0 ? "-0" : std::to_string(value)});
  }
  bool number_unsigned(uint64_t value) override {
    return add({JsonValue::Number, std::to_string(value)});
  }
  bool number_float(double, const std::string &text) override {
    return add({JsonValue::Number, text});
  }
  bool string(std::string &text) override { return add({JsonValue::String, text}); }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override { return start(JsonValue::Object); }
  bool end_object() override { return end(); }
  bool start_array(size_t) override { return start(JsonValue::List); }
  bool end_array() override { return end(); }

  bool key(std::string &name) override {
    open.back().nextKey = name;
    if (open.back().keys.insert(name).second)
      return true;
    size_t line = 1 + std::ranges::count(stream.view().substr(0, stream.tellg()), '\n');
    return fail("the key '" + name + "' is given twice in one object, at line " +
                std::to_string(line));
  }

  bool parse_error(size_t, const std::string &, const nlohmann::json::exception &error) override {
    std::string message = error.what();
    return fail(message.substr(message.find("] ") + 2));
  }

  bool add(JsonValue value) {
    value.key = open.back().nextKey;
    open.back().value.items.push_back(std::move(value));
    return true;
  }

  bool start(JsonValue::Kind kind) {
    constexpr size_t maxDepth = 64;
    if (open.size() > maxDepth + 1)
      return fail("its values nest too deeply");
    open.push_back({{kind}});
    return true;
  }

  bool end() {
    JsonValue value = std::move(open.back().value);
    open.pop_back();
    return add(std::move(value));
  }

  bool fail(std::string message) {
    reason = std::move(message);
    return false;
  }

  struct Container {
    JsonValue value;
    std::set<std::string> keys;
    std::string nextKey;
  };

  std::istringstream stream;
  /// Outermost first. The first only holds the document.
  std::vector<Container> open{1};
  std::string reason;
};
} // namespace

Status readJsonFile(const std::string &path, const std::function<Status(const JsonValue &)> &take) {
  Result<std::string> text = readTextFile(path, "JSON");
  HRX_TRY(text);
  Result<JsonValue> json = TreeBuilder(*text).build();
  Status taken = json ? take(*json) : json.failure();
  return taken ? taken : Failure{"in '" + path + "': " + taken.failure().message};
}

} // namespace hrx
