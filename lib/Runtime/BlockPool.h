// Memory that the loader needs again and again, as staging or for kernel arguments.
#pragma once

#include "Memory.h"

#include <functional>
#include <map>
#include <mutex>

namespace hrx::runtime {

/// Thread-safe. It must outlive its blocks.
class BlockPool {
public:
  using Allocator = std::function<std::shared_ptr<Allocation>(uint64_t size)>;

  explicit BlockPool(Allocator allocate) : allocate(std::move(allocate)) {}

  /// The block returns to the pool with the last copy of the region.
  Region take(uint64_t size);

private:
  struct Lease;

  const Allocator allocate;
  std::mutex mutex;
  /// The key is the size of the blocks, which is a power of two.
  std::map<uint64_t, std::vector<Region>> idle;
  /// This counts only blocks that are whole allocations, as no others can be freed.
  uint64_t idleBytes = 0;
};

} // namespace hrx::runtime
