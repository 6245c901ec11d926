#pragma once

#include <charconv>
#include <string_view>

namespace hrx {

/// Whether `text` starts with a number, such as 1e999, that most readers would silently turn into
/// an infinity or a zero.
inline bool isOutOfDoubleRange(std::string_view text) {
  text.remove_prefix(text.starts_with('+'));
  double number = 0;
  return std::from_chars(text.data(), text.data() + text.size(), number).ec ==
         std::errc::result_out_of_range;
}

} // namespace hrx
