#include "Gpu.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

namespace hrx::runtime {

static std::string targetOf(const Hsa &hsa, hsa_isa_t isa) {
  // Runtimes differ on whether the length counts the terminator.
  std::string name(hsa.query<uint32_t>(hsa.isa_get_info_alt, isa, HSA_ISA_INFO_NAME_LENGTH) + 1, 0);
  hsa.check(hsa.isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name.data()), "read the GPU's ISA");
  name.resize(std::strlen(name.c_str()));
  size_t tripleEnd = name.find("--");
  return tripleEnd == std::string::npos ? name : name.substr(tripleEnd + 2);
}

/// HSA takes AMD's attributes as values outside the range of its own enumeration.
[[clang::no_sanitize("enum")]] static std::string productName(const Hsa &hsa, hsa_agent_t agent) {
  std::array<char, 65> name{};
  auto attribute = static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_PRODUCT_NAME);
  hsa.check(hsa.agent_get_info(agent, attribute, name.data()), "read the GPU's name");
  return name.data();
}

/// The first allocatable pool with the `wanted` flag, if possible one without the `avoided` flag.
static hsa_amd_memory_pool_t findPool(const Hsa &hsa, std::span<const hsa_agent_t> owners,
                                      const char *kind, uint32_t wanted, uint32_t avoided = 0) {
  std::optional<hsa_amd_memory_pool_t> secondBest;
  auto getInfo = hsa.amd_memory_pool_get_info;
  for (hsa_agent_t owner : owners) {
    for (auto pool : hsa.list<hsa_amd_memory_pool_t>(hsa.amd_agent_iterate_memory_pools, owner)) {
      if (hsa.query<hsa_amd_segment_t>(getInfo, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) !=
              HSA_AMD_SEGMENT_GLOBAL ||
          !hsa.query<bool>(getInfo, pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED))
        continue;
      auto flags = hsa.query<uint32_t>(getInfo, pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
      if ((flags & wanted) && !(flags & avoided))
        return pool;
      if (flags & wanted)
        secondBest = secondBest.value_or(pool);
    }
  }
  if (!secondBest)
    throw hrx_error(HRX_ERROR_RUNTIME, std::string("HSA offers no pool of ") + kind + " memory");
  return *secondBest;
}

Gpu::Gpu(const hrx_device_options &options) : hsa(Hsa::load(options.hsa_library)), session(hsa) {
  std::vector<hsa_agent_t> gpus = session.gpus();
  if (options.index >= gpus.size())
    throw hrx_error(HRX_ERROR_NO_DEVICE, "there is no GPU " + std::to_string(options.index) +
                                             "; the last is " + std::to_string(gpus.size() - 1));
  agent = gpus[options.index];
  session.watchPageFaults(agent);

  name = productName(hsa, agent);
  for (hsa_isa_t isa : hsa.list<hsa_isa_t>(hsa.agent_iterate_isas, agent))
    targets.push_back(targetOf(hsa, isa));
  if (targets.empty())
    throw hrx_error(HRX_ERROR_NO_DEVICE, "HSA lists no instruction set for " + name);
  maxGrid = info<std::array<uint32_t, 3>>(HSA_AGENT_INFO_GRID_MAX_DIM);
  maxGridTotal = info<uint32_t>(HSA_AGENT_INFO_GRID_MAX_SIZE);
  ticksPerSecond = hsa.query<uint64_t>(hsa.system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);

  std::vector<hsa_agent_t> cpus = session.agents(HSA_DEVICE_TYPE_CPU);
  pools = {findPool(hsa, {&agent, 1}, "device", HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED),
           findPool(hsa, cpus, "host", HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
                    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT),
           findPool(hsa, cpus, "kernel argument", HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)};

  if (options.flags & HRX_DEVICE_AGENT_FENCES) {
    releaseScope = HSA_FENCE_SCOPE_AGENT;
    // HIP keeps the system-scope acquire on RDNA4.
    if (!targets.front().starts_with("gfx120"))
      acquireScope = HSA_FENCE_SCOPE_AGENT;
  }
}

uint64_t Gpu::allocationAlignment() const {
  return hsa.query<size_t>(hsa.amd_memory_pool_get_info, pools[static_cast<size_t>(Pool::Device)],
                           HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT);
}

static std::byte *allocate(const Gpu &gpu, Pool pool, uint64_t size) {
  const Hsa &hsa = gpu.hsa;
  void *data = nullptr;
  // HSA refuses zero bytes.
  hsa_status_t status = hsa.amd_memory_pool_allocate(gpu.pools[static_cast<size_t>(pool)],
                                                     std::max<uint64_t>(size, 1), 0, &data);
  if (status == HSA_STATUS_SUCCESS && pool != Pool::Device) {
    status = hsa.amd_agents_allow_access(1, &gpu.agent, nullptr, data);
    if (status != HSA_STATUS_SUCCESS)
      hsa.amd_memory_pool_free(data);
  }
  hsa.check(status,
            "allocate " + std::to_string(size) + " bytes of " +
                (pool == Pool::Device ? "device" : "host") + " memory",
            HRX_ERROR_OUT_OF_MEMORY);
  return static_cast<std::byte *>(data);
}

Allocation::Allocation(std::shared_ptr<Gpu> gpu, Pool pool, uint64_t size)
    : gpu(std::move(gpu)), pool(pool), size(size), data(allocate(*this->gpu, pool, size)) {}

Allocation::~Allocation() { gpu->hsa.amd_memory_pool_free(data); }

} // namespace hrx::runtime
