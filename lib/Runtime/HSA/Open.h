// The way into this folder. Including it brings in none of HSA's headers.
#pragma once

#include "../Gpu.h"

namespace hrx::runtime::hsa {

/// Throws if there are none. `library` is as `hrx_device_options::hsa_library`.
uint32_t countGpus(const char *library);

/// `chips` is as for `hrx_device_open_chip`.
std::unique_ptr<Gpu> openGpu(const hrx_device_options &options, const std::string &chips);

} // namespace hrx::runtime::hsa
