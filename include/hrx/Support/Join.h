#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hrx {

/// The texts of `items` with a separator between them, for messages.
template <typename Describe = std::identity>
std::string joinText(const auto &items, std::string_view separator = ", ", Describe describe = {}) {
  std::string text;
  std::string_view before;
  for (const auto &item : items) {
    text.append(before).append(std::invoke(describe, item));
    before = separator;
  }
  return text;
}

} // namespace hrx
