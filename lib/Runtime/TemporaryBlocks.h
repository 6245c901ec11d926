// Lets a program's temporary buffers share memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hrx::runtime {

struct Lifetime {
  size_t firstLevel;
  size_t lastLevel;
  uint64_t bytes;
};

/// Blocks of memory, each shared by temporaries that are never live in the same level. Sharing
/// delays nothing where a barrier lies between two levels anyway, as it does on HSA.
struct TemporaryBlocks {
  explicit TemporaryBlocks(std::span<const Lifetime> lifetimes);

  std::vector<uint64_t> sizes;
  std::vector<size_t> blockOf;
};

} // namespace hrx::runtime
