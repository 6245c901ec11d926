#include "Open.h"
#include "Agent.h"

namespace hrx::runtime::hsa {

uint32_t countGpus(const char *library) { return HsaSession(Hsa::load(library)).gpus().size(); }

std::unique_ptr<Gpu> openGpu(const hrx_device_options &options, const std::string &chips) {
  return std::make_unique<Agent>(options, chips);
}

} // namespace hrx::runtime::hsa
