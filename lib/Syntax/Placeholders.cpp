// Finds and fills `@NAME@`.
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Syntax/Source.h"

namespace hrx {

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

bool isPlaceholderName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, isNameCharacter);
}

size_t placeholderLength(StringRef text) {
  if (!text.starts_with("@"))
    return 0;
  size_t length = 1;
  for (bool isPaired = false;; isPaired = !isPaired) {
    StringRef name = text.substr(length).take_while(isNameCharacter);
    if (!isPlaceholderName(name) || !text.substr(length + name.size()).starts_with("@"))
      return isPaired ? length : 0;
    length += name.size() + 1;
  }
}

namespace {
class Expander {
public:
  explicit Expander(Placeholders &placeholders) : placeholders(placeholders) {}

  /// Fails only where going on would be pointless.
  LogicalResult expand(StringRef text, Origin origin, bool inString = false) {
    size_t copied = 0;
    auto advance = [&](size_t end) {
      StringRef passed = text.slice(copied, end);
      size_t lines = passed.count('\n');
      origin.line += lines;
      origin.column = lines ? passed.size() - passed.rfind('\n') : origin.column + passed.size();
      copied = end;
    };

    for (size_t at = 0; at < text.size(); ++at) {
      char c = text[at];
      if (c == '"' || c == '\n') {
        inString = c == '"' && !inString;
      } else if (c == '\\' && inString) {
        ++at;
      } else if (!inString && text.substr(at).starts_with("//")) {
        size_t lineEnd = text.find_first_of("\r\n", at);
        // A placeholder's last comment would swallow what follows the placeholder. A bare `//`
        // is meant to.
        if (lineEnd == StringRef::npos && origin.site && text.trim() != "//")
          text = text.take_front(at).rtrim(" \t");
        at = std::min(lineEnd, text.size()) - 1;
      } else if (c == '@') {
        size_t end = at + placeholderLength(text.substr(at));
        for (size_t open = at; open < end; open = text.take_front(end).find('@', at + 1)) {
          at = text.find('@', open + 1);
          source.append(text.slice(copied, open), origin);
          advance(open);
          if (failed(fill(text.slice(open + 1, at), origin, inString)))
            return failure();
          advance(at + 1);
        }
      }
    }
    source.append(text.substr(copied), origin);
    return checkSize(origin);
  }

  Source source;
  llvm::StringSet<> unfilled;

private:
  LogicalResult checkSize(const Origin &origin) const {
    if (int64_t(source.text().size()) + fillCost * fills <= limits::sourceBytes)
      return success();
    return report(origin.site ? Location(origin.site) : FileLineColLoc::get(origin.buffer, 1, 1),
                  Diag::LimitExceeded, "the source's size in bytes", limits::sourceBytes);
  }

  LogicalResult fill(StringRef name, const Origin &at, bool inString) {
    ++fills;
    auto value = placeholders.values.find(std::string_view(name));
    if (value == placeholders.values.end()) {
      if (unfilled.insert(name).second)
        report(at.location(), Diag::UnfilledPlaceholder, name);
      return failure(int64_t(unfilled.size()) > limits::reportedErrors || failed(checkSize(at)));
    }
    if (llvm::is_contained(active, name))
      return report(at.location(), Diag::CircularPlaceholder, name);
    if (int64_t(active.size()) >= limits::nesting)
      return report(at.location(), Diag::LimitExceeded, "the nesting of placeholders",
                    limits::nesting);
    placeholders.used.insert(name);
    active.push_back(name);
    LogicalResult result =
        expand(value->second,
               {.buffer = StringAttr::get(at.buffer.getContext(), "@" + name + "@"),
                .site = at.site ? at.site : LocationAttr(at.location())},
               inString);
    active.pop_back();
    return result;
  }

  /// In bytes, so that a tree of empty placeholders is refused as well.
  static constexpr int64_t fillCost = 32;
  Placeholders &placeholders;
  SmallVector<StringRef> active;
  int64_t fills = 0;
};
} // namespace

FailureOr<Source> expandPlaceholders(StringRef text, StringAttr fileName,
                                     Placeholders &placeholders) {
  Expander expander(placeholders);
  if (failed(expander.expand(text, {.buffer = fileName})) || !expander.unfilled.empty())
    return failure();
  return std::move(expander.source);
}

} // namespace hrx
