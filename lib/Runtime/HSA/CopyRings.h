// Which copies wait in a GPU's copy engine.
#pragma once

#include "../Error.h"

#include <hsa/hsa.h>

#include <map>

namespace hrx::runtime::hsa {

class Hsa;

enum class Direction : uint8_t { ToDevice, ToHost };

/// A gate is the signal that a copy waits for. The engine serves each direction in order, so a copy
/// whose gate is shut holds up every later one in the process. Thread-safe. The address of its
/// `Fault` identifies a device.
class CopyRings {
public:
  explicit CopyRings(const Hsa &hsa) : hsa(hsa) {}

  /// Throws if the device has stopped.
  void addGate(const Fault &device, hsa_signal_t gate, Direction direction);
  void removeGate(hsa_signal_t gate);
  void removeGates(const Fault &device);
  /// Call this when the device's queue has stopped, as it will never open them itself.
  void openGates(const Fault &device);

  bool isHeldUp(Direction direction, const Fault *ignoredDevice = nullptr);

  /// Hold this from `isHeldUp` until the copy is started, so that another thread cannot put a
  /// waiting copy ahead of it.
  std::mutex admission;

private:
  struct Gate {
    const Fault *device;
    Direction direction;
  };

  const Hsa &hsa;
  /// HSA's threads take it too, so nothing that blocks runs under it.
  std::mutex mutex;
  /// The key is the handle of the gate's signal.
  std::map<uint64_t, Gate> gates;
};

} // namespace hrx::runtime::hsa
