// A GPU's fixed properties, and its memory.
#pragma once

#include "Hazards.h"
#include "Hsa.h"

#include <array>
#include <memory>

namespace hrx::runtime {

enum class Pool : uint8_t { Device, Host, Kernarg };

/// A cache line, and above the 16 that HSA asks for.
inline constexpr uint32_t kernargAlignment = 64;
inline constexpr uint32_t maxKernargBytes = 1 << 16;

inline uint64_t alignKernargs(uint64_t size) {
  return (size + kernargAlignment - 1) / kernargAlignment * kernargAlignment;
}

/// Everything that holds an HSA object shares this, which keeps the runtime up.
struct Gpu {
  explicit Gpu(const hrx_device_options &options);

  template <typename Value> Value info(hsa_agent_info_t attribute) const {
    return hsa.query<Value>(hsa.agent_get_info, agent, attribute);
  }

  /// Of every allocation in device memory.
  uint64_t allocationAlignment() const;

  Hsa &hsa;
  HsaSession session;
  hsa_agent_t agent{};
  std::string name;
  /// The chip with its features, then its generic family.
  std::vector<std::string> targets;
  std::array<hsa_amd_memory_pool_t, 3> pools{};
  /// In work-items.
  std::array<uint32_t, 3> maxGrid{};
  uint32_t maxGridTotal = 0;
  uint64_t ticksPerSecond = 0;
  /// Of a dispatch that uses only device memory.
  hsa_fence_scope_t acquireScope = HSA_FENCE_SCOPE_SYSTEM;
  hsa_fence_scope_t releaseScope = HSA_FENCE_SCOPE_SYSTEM;
};

class Allocation {
public:
  Allocation(std::shared_ptr<Gpu> gpu, Pool pool, uint64_t size);
  Allocation(const Allocation &) = delete;
  ~Allocation();

  const std::shared_ptr<Gpu> gpu;
  const Pool pool;
  const uint64_t size;
  /// The host must not touch it in `Pool::Device`.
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
