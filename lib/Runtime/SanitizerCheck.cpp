#include "SanitizerCheck.h"
#include "hrx/Artifact/SanitizerMessage.h"

namespace hrx::runtime {

static void throwIfReported(Device &device, const Module &module) {
  std::optional<SanitizerReport> report = device.fetchReport(module);
  if (report && report->site != 0)
    throw hrx_error(HRX_ERROR_SANITIZER, describeReport(*report, module.manifest));
}

void checkModule(Device &device, const Module &module) {
  try {
    device.wait(Device::Deadline::max());
  } catch (const hrx_error &error) {
    // What the sanitizer saw came first, and is the likely cause.
    if (error.code == HRX_ERROR_DEVICE_FAULT)
      throwIfReported(device, module);
    throw;
  }
  throwIfReported(device, module);
  // A fault since the wait may have made the report unreadable.
  device.gpu->fault.check();
}

} // namespace hrx::runtime
