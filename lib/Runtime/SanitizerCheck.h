#pragma once

#include "Device.h"

namespace hrx::runtime {

/// Waits for the device, then throws the sanitizer's report if the module holds one.
void checkModule(Device &device, const Module &module);

} // namespace hrx::runtime
