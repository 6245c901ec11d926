// The one file that names each vendor's back end.
#include "hrx/Backend/Backend.h"

#include "AMDGPU/AMDGPU.h"
#include "AMDGPU/Workarounds/Table.h"

#include "hrx/Backend/Workarounds.h"

namespace hrx {

std::unique_ptr<Backend> createBackend(const TargetId &target,
                                       const std::set<std::string> &withoutWorkarounds) {
  return createAMDGPUBackend(target, withoutWorkarounds);
}

std::set<std::string> workaroundNames() {
  std::set<std::string> names;
  for (const Workaround &workaround : allWorkarounds())
    names.emplace(workaround.name);
  return names;
}

} // namespace hrx
