// Whether a GPU still works. All devices on the GPU share this state, and it outlives them.
#pragma once

#include "CopyRings.h"

#include <functional>

namespace hrx::runtime::hsa {

/// Thread-safe. HSA's threads call it too, so nothing that blocks runs under its lock. The address
/// of its `Fault` identifies a device.
class GpuStatus {
public:
  explicit GpuStatus(const Hsa &hsa) : rings(hsa) {}

  void watch(Fault &device, std::function<bool()> mayHaveFaulted);
  void unwatch(Fault &device);

  /// After a page fault or a reset, the driver runs nothing more of this process on the GPU.
  /// Returns whether a kernel of one of the devices may be the cause.
  bool lose(const std::string &reason);
  bool isLost() const { return loss.isRaised(); }
  void checkUsable() const;

  CopyRings rings;

private:
  Fault loss;
  std::mutex mutex;
  std::map<Fault *, std::function<bool()>> devices;
};

} // namespace hrx::runtime::hsa
