#include "BlockPool.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace hrx::runtime {

static constexpr uint64_t smallestBlock = 256;
/// Smaller blocks are cut from an allocation of this size.
static constexpr uint64_t smallestAllocation = 64 << 10;
static constexpr uint64_t maxIdleBytes = 32 << 20;

static uint64_t countedBytes(const Region &block) {
  return block.size == block.allocation->size ? block.size : 0;
}

struct BlockPool::Lease {
  Lease(BlockPool &owner, Region block) : owner(owner), block(std::move(block)) {}
  Lease(const Lease &) = delete;

  ~Lease() {
    std::scoped_lock lock(owner.mutex);
    owner.idleBytes += countedBytes(block);
    // If too much memory is idle, free other blocks, starting with the largest.
    for (auto &[size, blocks] : std::views::reverse(owner.idle))
      while (owner.idleBytes > maxIdleBytes && size >= smallestAllocation && !blocks.empty()) {
        owner.idleBytes -= size;
        blocks.pop_back();
      }
    owner.idle[block.size].push_back(std::move(block));
  }

  BlockPool &owner;
  Region block;
};

Region BlockPool::take(uint64_t size) {
  if (size > maxIdleBytes)
    return {allocate(size), 0, size};
  uint64_t blockSize = std::bit_ceil(std::max(size, smallestBlock));
  std::unique_lock lock(mutex);
  std::vector<Region> &blocks = idle[blockSize];
  if (blocks.empty()) {
    lock.unlock();
    auto fresh = allocate(std::max(blockSize, smallestAllocation));
    lock.lock();
    for (uint64_t offset = 0; offset < fresh->size; offset += blockSize)
      idleBytes += countedBytes(blocks.emplace_back(fresh, offset, blockSize));
  }
  auto lease = std::make_shared<Lease>(*this, std::move(blocks.back()));
  blocks.pop_back();
  idleBytes -= countedBytes(lease->block);
  return {{lease, lease->block.allocation.get()}, lease->block.offset, size};
}

} // namespace hrx::runtime
