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
  /// By size, which is a power of two.
  std::map<uint64_t, std::vector<Region>> idle;
  /// Of the blocks that are whole allocations.
  uint64_t idleBytes = 0;
};

} // namespace hrx::runtime
