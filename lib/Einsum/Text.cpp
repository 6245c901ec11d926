// Header-only, so that the library depends on no other.
#define FMT_HEADER_ONLY
#include "hrx/Einsum/Text.h"

#include <fmt/format.h>

namespace hrx::einsum {

std::string formatText(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string counted(size_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string spellNumbers(const std::vector<int64_t> &numbers, std::string_view separator) {
  return text("{}", fmt::join(numbers, separator));
}

std::string commentLines(std::string_view words, std::string_view indent) {
  constexpr size_t pageWidth = 100;
  size_t room = pageWidth - std::min(indent.size() + 3, pageWidth / 2);
  std::string lines;
  while (!words.empty()) {
    size_t length = words.size() <= room ? words.size() : words.rfind(' ', room);
    lines += text("{}// {}\n", indent, words.substr(0, length));
    words = length >= words.size() ? "" : words.substr(length + 1);
  }
  return lines;
}

} // namespace hrx::einsum
