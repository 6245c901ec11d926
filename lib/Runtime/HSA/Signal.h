// Completion signals that raise no interrupt, and how the host waits for them.
#pragma once

#include "../Poller.h"
#include "Agent.h"

namespace hrx::runtime::hsa {

class Signal {
public:
  Signal() = default;
  Signal(const Signal &) = delete;
  ~Signal();

  /// Makes it unfinished. The first call creates it, and its handle never changes.
  void arm(const Agent &owner);
  hsa_signal_t handle() const { return signal; }
  /// A copy that failed is never done, and stops the device.
  bool isDone() const {
    hsa_signal_value_t value = agent->hsa.signal_load_scacquire(signal);
    if (value < 0)
      agent->fault.raise("a copy failed");
    return value == 0;
  }

  /// Polls for at most this long, and returns whether it is done.
  bool spin(std::chrono::nanoseconds time) const {
    return agent->hsa.signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1,
                                            time.count() * agent->ticksPerSecond / std::nano::den,
                                            HSA_WAIT_STATE_ACTIVE) == 0;
  }
  void pause(Poller &poller) const {
    poller.pause([&](std::chrono::nanoseconds time) { return spin(time); });
  }

  /// Waits for a transfer that no kernel holds up, and returns whether it has ended, done or
  /// failed. It gives up when the GPU is lost, or some seconds after the device has stopped.
  bool settle() const;

private:
  const Agent *agent = nullptr;
  hsa_signal_t signal{};
};

} // namespace hrx::runtime::hsa
