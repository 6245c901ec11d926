// Fetches a sanitized module's report. The device may have stopped, so this bypasses its stream.
#include "SanitizerCheck.h"
#include "hrx/Artifact/SanitizerMessage.h"

#include <cstring>
#include <optional>

namespace hrx::runtime {

/// Gives nothing if the copy never ends, as it may not after a page fault.
static std::optional<SanitizerReport> fetchReport(const Module &module, const void *variable) {
  const Gpu &gpu = *module.gpu;
  const Hsa &hsa = gpu.hsa;
  auto staging = std::make_unique<Allocation>(module.gpu, Pool::Host, sizeof(SanitizerReport));
  hsa_signal_t done{};
  hsa.check(hsa.signal_create(1, 0, nullptr, &done), "create a signal");
  hsa_status_t started = hsa.amd_memory_async_copy(staging->data, gpu.agent, variable, gpu.agent,
                                                   staging->size, 0, nullptr, done);
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (started == HSA_STATUS_SUCCESS &&
         hsa.signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, gpu.ticksPerSecond,
                                   HSA_WAIT_STATE_BLOCKED) > 0)
    if (gpu.session.fault.isRaised() && std::chrono::steady_clock::now() > deadline) {
      // The copy may yet happen, so what it uses is never freed.
      std::ignore = staging.release();
      return std::nullopt;
    }
  bool hasFailed = hsa.signal_load_scacquire(done) < 0;
  hsa.signal_destroy(done);
  hsa.check(hasFailed ? HSA_STATUS_ERROR : started, "read the sanitizer's report");
  SanitizerReport report{};
  std::memcpy(&report, staging->data, sizeof report);
  return report;
}

static void throwIfReported(const Module &module) {
  const void *variable = module.findVariable(std::string(sanitizerReportSymbol));
  if (!variable)
    return;
  if (std::optional<SanitizerReport> report = fetchReport(module, variable);
      report && report->site != 0)
    throw hrx_error(HRX_ERROR_SANITIZER, describeReport(*report, module.manifest));
}

void checkModule(Device &device, const Module &module) {
  try {
    device.wait(Device::Deadline::max());
  } catch (const hrx_error &error) {
    // What the sanitizer saw came first, and is the likely cause.
    if (error.code == HRX_ERROR_DEVICE_FAULT)
      throwIfReported(module);
    throw;
  }
  throwIfReported(module);
}

} // namespace hrx::runtime
