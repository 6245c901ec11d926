#include "TemporaryBlocks.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace hrx::runtime {

TemporaryBlocks::TemporaryBlocks(std::span<const Lifetime> lifetimes) : blockOf(lifetimes.size()) {
  std::vector<size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  // Within a level, the largest chooses first.
  std::ranges::sort(order, {}, [&](size_t each) {
    return std::tuple(lifetimes[each].firstLevel, ~lifetimes[each].bytes, each);
  });
  std::multimap<size_t, size_t> busyUntil;
  std::multimap<uint64_t, size_t> freeBySize;
  for (size_t next : order) {
    auto [firstLevel, lastLevel, bytes] = lifetimes[next];
    while (!busyUntil.empty() && busyUntil.begin()->first < firstLevel) {
      size_t freed = busyUntil.extract(busyUntil.begin()).mapped();
      freeBySize.emplace(sizes[freed], freed);
    }
    size_t block = sizes.size();
    if (freeBySize.empty()) {
      sizes.push_back(bytes);
    } else {
      // The smallest that is large enough, or else the largest, which grows.
      auto fit = freeBySize.lower_bound(bytes);
      block = freeBySize.extract(fit == freeBySize.end() ? std::prev(fit) : fit).mapped();
      sizes[block] = std::max(sizes[block], bytes);
    }
    blockOf[next] = block;
    busyUntil.emplace(lastLevel, block);
  }
}

} // namespace hrx::runtime
