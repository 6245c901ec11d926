#pragma once

#include "hrx/Backend/Backend.h"

namespace hrx {

inline constexpr const char *amdgpuTriple = "amdgcn-amd-amdhsa";

std::unique_ptr<Backend> createAMDGPUBackend(const TargetId &target,
                                             const std::set<std::string> &withoutWorkarounds);

} // namespace hrx
