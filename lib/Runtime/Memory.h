// Memory that a GPU can use.
#pragma once

#include "Hazards.h"

#include <memory>

namespace hrx::runtime {

class Gpu;

enum class Pool : uint8_t { Device, Host };

/// `Gpu::allocate` makes one. The memory is freed with the last shared pointer to it.
struct Allocation {
  const Gpu &gpu;
  const Pool pool;
  const uint64_t size;
  /// The address that kernels use. The host may use it too, but only in `Pool::Host`.
  std::byte *const data;
};

/// Bytes that are known to lie inside an allocation.
struct Region {
  std::byte *data() const { return allocation->data + offset; }
  Region part(uint64_t start, uint64_t length) const {
    return {allocation, offset + start, length};
  }

  Use use(bool writes) const {
    auto address = reinterpret_cast<uintptr_t>(data());
    return {address, address + size, writes};
  }

  std::shared_ptr<Allocation> allocation;
  uint64_t offset = 0;
  uint64_t size = 0;
};

} // namespace hrx::runtime
