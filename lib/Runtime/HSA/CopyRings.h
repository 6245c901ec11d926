// Which copies wait in a GPU's copy engine.
#pragma once

#include "../Error.h"

#include <hsa/hsa.h>

#include <map>

namespace hrx::runtime::hsa {

class Hsa;

enum class Direction : uint8_t { ToDevice, ToHost };

/// The engine serves each direction in order, so a copy that waits for a gate holds up every later
/// one in the process. Thread-safe. A device is known here by its `Fault`.
class CopyRings {
public:
  explicit CopyRings(const Hsa &hsa) : hsa(hsa) {}

  /// Throws if the device has stopped.
  void addGate(const Fault &device, hsa_signal_t gate, Direction direction);
  void removeGate(hsa_signal_t gate);
  void removeGates(const Fault &device);
  /// For when the device's queue has stopped, and would leave them shut for ever.
  void openGates(const Fault &device);

  bool isHeldUp(Direction direction, const Fault *ignoredDevice = nullptr);

  /// Held from `isHeldUp` until the copy is in its ring, so that none that waits gets in ahead.
  std::mutex admission;

private:
  struct Gate {
    const Fault *device;
    Direction direction;
  };

  const Hsa &hsa;
  /// HSA's threads take it too, so nothing that blocks runs under it.
  std::mutex mutex;
  /// By the handle of the signal.
  std::map<uint64_t, Gate> gates;
};

} // namespace hrx::runtime::hsa
