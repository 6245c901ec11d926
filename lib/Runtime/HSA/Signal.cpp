#include "Signal.h"

namespace hrx::runtime::hsa {

Signal::~Signal() {
  if (agent)
    agent->hsa.signal_destroy(signal);
}

void Signal::arm(const Agent &owner) {
  if (agent)
    return agent->hsa.signal_store_relaxed(signal, 1);
  // AMD's runtime attaches an interrupt unless the GPU is the only consumer. The host may still
  // poll such a signal, as HIP does.
  owner.hsa.check(owner.hsa.signal_create(1, 1, &owner.handle, &signal), "create a signal");
  agent = &owner;
}

bool Signal::settle() const {
  constexpr std::chrono::seconds patienceAfterFault{5};
  Clock::time_point deadline = Clock::time_point::max();
  for (Poller poller; agent->hsa.signal_load_scacquire(signal) > 0; pause(poller)) {
    if (agent->fault.isRaised())
      deadline = std::min(deadline, Clock::now() + patienceAfterFault);
    if (agent->status.isLost() || Clock::now() > deadline)
      return false;
  }
  return true;
}

} // namespace hrx::runtime::hsa
