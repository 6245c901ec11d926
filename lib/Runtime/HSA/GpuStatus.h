// Whether a GPU still works, which all its devices share and which outlives them.
#pragma once

#include "CopyRings.h"

#include <functional>

namespace hrx::runtime::hsa {

/// Thread-safe. HSA's threads call it too, so nothing that blocks runs under its lock. A device is
/// known here by its `Fault`.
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
