#include "CopyRings.h"
#include "Hsa.h"

#include <algorithm>

namespace hrx::runtime::hsa {

void CopyRings::addGate(const Fault &device, hsa_signal_t gate, Direction direction) {
  std::scoped_lock lock(mutex);
  device.check();
  gates[gate.handle] = {&device, direction};
}

void CopyRings::removeGate(hsa_signal_t gate) {
  std::scoped_lock lock(mutex);
  gates.erase(gate.handle);
}

void CopyRings::removeGates(const Fault &device) {
  std::scoped_lock lock(mutex);
  std::erase_if(gates, [&](const auto &gate) { return gate.second.device == &device; });
}

void CopyRings::openGates(const Fault &device) {
  std::scoped_lock lock(mutex);
  for (const auto &[handle, gate] : gates)
    if (gate.device == &device)
      hsa.signal_store_screlease({handle}, 0);
}

bool CopyRings::isHeldUp(Direction direction, const Fault *ignoredDevice) {
  std::scoped_lock lock(mutex);
  return std::ranges::any_of(gates, [&](const auto &gate) {
    return gate.second.direction == direction && gate.second.device != ignoredDevice &&
           hsa.signal_load_scacquire({gate.first}) > 0;
  });
}

} // namespace hrx::runtime::hsa
