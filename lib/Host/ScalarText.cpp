#include "hrx/Host/ScalarText.h"
#include "hrx/Artifact/ArgumentType.h"

#include <charconv>

namespace hrx::host {

static bool removePrefix(std::string_view &text, std::string_view prefix) {
  bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

/// All of the text must be the number.
template <typename T> static std::errc parseAll(std::string_view text, T &value, auto... format) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, format...);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

static std::errc parseMagnitude(std::string_view text, uint64_t &magnitude) {
  int base = removePrefix(text, "0x") ? 16 : 10;
  return parseAll(text, magnitude, base);
}

static std::errc parseInteger(const DataType &type, std::string_view text, int64_t &value) {
  if (type.bits == 1 && (text == "true" || text == "false"))
    text = text == "true" ? "1" : "0";
  bool negative = removePrefix(text, "-");
  uint64_t magnitude = 0;
  if (std::errc error = parseMagnitude(text, magnitude); error != std::errc())
    return error;
  bool takesUnsigned = type.name == "i64" && !negative;
  if (!takesUnsigned && magnitude > uint64_t{INT64_MAX} + negative)
    return std::errc::result_out_of_range;
  value = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return {};
}

Result<hrx_value> parseScalar(std::string_view typeName, std::string_view text) {
  const DataType *type = findArgumentType(typeName);
  if (!type || type->kind == DataType::Buffer)
    return Failure{std::string(typeName) + " is not a known scalar type"};

  hrx_value value{};
  std::errc error{};
  if (type->isInteger()) {
    value.kind = HRX_VALUE_INTEGER;
    error = parseInteger(*type, text, value.as.integer);
  } else if (std::string_view bits = text; removePrefix(bits, "bits:")) {
    value.kind = HRX_VALUE_BITS;
    error = parseMagnitude(bits, value.as.bits);
  } else {
    value.kind = HRX_VALUE_FLOAT;
    error = parseAll(text, value.as.real);
  }
  if (error == std::errc::result_out_of_range)
    return Failure{std::string(text) + " is out of range for " + std::string(typeName)};
  if (error != std::errc())
    return Failure{"expected " + std::string(type->isInteger() ? "an integer" : "a number") +
                   " of type " + std::string(typeName) + ", but found '" + std::string(text) + "'"};
  return value;
}

} // namespace hrx::host
