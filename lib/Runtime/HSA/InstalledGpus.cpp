#include "hrx/Runtime/InstalledGpus.h"
#include "Hsa.h"

#include <array>

namespace hrx::runtime {

Result<std::vector<std::string>> installedGpus() try {
  hsa::Hsa &hsa = hsa::Hsa::load(nullptr);
  hsa::HsaSession session(hsa);
  std::vector<std::string> chips;
  // A GPU agent is named after its processor, in at most 64 characters.
  for (hsa_agent_t gpu : session.gpus())
    chips.emplace_back(
        hsa.query<std::array<char, 65>>(hsa.agent_get_info, gpu, HSA_AGENT_INFO_NAME).data());
  return chips;
} catch (const hrx_error &error) {
  return Failure{error.what()};
}

} // namespace hrx::runtime
