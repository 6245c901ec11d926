// "Did you mean", for the compiler and for the layers without LLVM.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

namespace hrx {

/// Whether so many insertions, deletions, replacements or swaps of neighbours turn `a` into `b`.
inline bool isWithinEdits(std::string_view a, std::string_view b, size_t edits) {
  size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty())
    return a.size() + b.size() <= edits;
  auto after = [&](size_t inA, size_t inB) {
    return isWithinEdits(a.substr(inA), b.substr(inB), edits - 1);
  };
  bool isSwap = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return edits != 0 && (after(1, 0) || after(0, 1) || after(1, 1) || (isSwap && after(2, 2)));
}

/// "; did you mean 'x'?" for the candidate whose name is nearest, or nothing if none is near.
template <typename Name = std::identity>
std::string didYouMean(std::string_view typed, const auto &candidates, Name name = {},
                       std::string_view sigil = "") {
  for (size_t edits = 0; edits <= std::min<size_t>(typed.size() / 3, 2); ++edits) {
    std::string_view nearest;
    for (const auto &candidate : candidates)
      if (std::string_view text = std::invoke(name, candidate);
          isWithinEdits(typed, text, edits) && (nearest.empty() || text < nearest))
        nearest = text;
    if (!nearest.empty())
      return std::string("; did you mean '").append(sigil).append(nearest) + "'?";
  }
  return "";
}

} // namespace hrx
