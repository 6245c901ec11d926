#include "GpuStatus.h"

namespace hrx::runtime::hsa {

void GpuStatus::watch(Fault &device, std::function<bool()> mayHaveFaulted) {
  std::scoped_lock lock(mutex);
  checkUsable();
  devices[&device] = std::move(mayHaveFaulted);
}

void GpuStatus::unwatch(Fault &device) {
  std::scoped_lock lock(mutex);
  devices.erase(&device);
}

bool GpuStatus::lose(const std::string &reason) {
  std::scoped_lock lock(mutex);
  bool isOurs = false;
  for (const auto &[device, mayHaveFaulted] : devices) {
    isOurs |= mayHaveFaulted();
    device->raise(reason);
  }
  loss.raise(reason);
  return isOurs;
}

void GpuStatus::checkUsable() const {
  if (isLost())
    throw hrx_error(HRX_ERROR_DEVICE_FAULT,
                    "this process cannot use the GPU again after an earlier fault: " +
                        loss.reason());
}

} // namespace hrx::runtime::hsa
