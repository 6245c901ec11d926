// The system, its two agents, and the GPU's instruction sets.
#include "Hsa/Runtime.h"

using namespace hrx::sim;

namespace {

constexpr hsa_isa_t exactIsa{1}, genericIsa{2};

void answerName(void *value, std::string_view name) {
  std::array<char, 64> padded{};
  name.copy(padded.data(), padded.size() - 1);
  answer(value, padded);
}

std::string isaName(const Chip &chip, hsa_isa_t isa) {
  require(isa.handle == exactIsa.handle || isa.handle == genericIsa.handle,
          HSA_STATUS_ERROR_INVALID_ISA, "no such ISA");
  return std::string("amdgcn-amd-amdhsa--")
      .append(isa.handle == exactIsa.handle ? chip.name : chip.generic)
      .append(chip.features);
}

} // namespace

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  return apiCall([&](Runtime &, Lock &) {
    switch (attribute) {
    case HSA_SYSTEM_INFO_VERSION_MAJOR:
    case HSA_SYSTEM_INFO_VERSION_MINOR:
      return answer<uint16_t>(value, 1);
    case HSA_SYSTEM_INFO_TIMESTAMP:
      return answer<uint64_t>(value, Clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
    case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY:
      return answer(value, ticksPerSecond);
    case HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT:
      return answer(value, UINT64_MAX);
    default:
      requireArgument(false, "this system attribute is not simulated");
    }
  });
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
  return iterate(callback, data, [](Runtime &) { return std::vector{cpuAgent, gpuAgent}; });
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  return apiCall([&](Runtime &runtime, Lock &) {
    bool gpu = isGpu(agent);
    auto onGpu = [&](uint32_t number) { answer<uint32_t>(value, gpu ? number : 0); };
    std::string name(gpu ? runtime.chip.name : "host");
    switch (static_cast<int>(attribute)) {
    case HSA_AGENT_INFO_NAME:
      return answerName(value, name);
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
      return answerName(value, "Simulated " + name);
    case HSA_AGENT_INFO_VENDOR_NAME:
      return answerName(value, "hrx-sim");
    case HSA_AGENT_INFO_DEVICE:
      return answer(value, gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_PROFILE:
      return answer(value, gpu ? HSA_PROFILE_BASE : HSA_PROFILE_FULL);
    case HSA_AGENT_INFO_FEATURE:
      return onGpu(HSA_AGENT_FEATURE_KERNEL_DISPATCH);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
      return onGpu(runtime.chip.architecture.hasWave32 ? 32 : 64);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
      return onGpu(largestWorkgroup);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
      return answer(value,
                    std::array<uint16_t, 3>{largestWorkgroup, largestWorkgroup, largestWorkgroup});
    case HSA_AGENT_INFO_GRID_MAX_DIM:
      return answer(value, largestGrid);
    case HSA_AGENT_INFO_GRID_MAX_SIZE:
      return onGpu(UINT32_MAX);
    case HSA_AGENT_INFO_QUEUE_MIN_SIZE:
      return onGpu(smallestQueue);
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
      return onGpu(largestQueue);
    case HSA_AGENT_INFO_QUEUE_TYPE:
      return onGpu(HSA_QUEUE_TYPE_MULTI);
    case HSA_AGENT_INFO_NODE:
      return onGpu(1);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
      return answer<uint32_t>(value, settings().threads);
    case HSA_AGENT_INFO_ISA:
      return answer(value, gpu ? exactIsa : hsa_isa_t{});
    default:
      requireArgument(false, "this agent attribute is not simulated");
    }
  });
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
                                    void *data) {
  return iterate(callback, data, [&](Runtime &runtime) {
    std::vector isas{exactIsa, genericIsa};
    isas.resize(!isGpu(agent) ? 0 : runtime.chip.generic.empty() ? 1 : 2);
    return isas;
  });
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  return apiCall([&](Runtime &runtime, Lock &) {
    std::string name = isaName(runtime.chip, isa);
    if (attribute == HSA_ISA_INFO_NAME_LENGTH)
      return answer<uint32_t>(value, name.size() + 1);
    requireArgument(attribute == HSA_ISA_INFO_NAME && value, "this ISA attribute is not simulated");
    std::memcpy(value, name.c_str(), name.size() + 1);
  });
}
