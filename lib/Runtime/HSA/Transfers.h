// The side queue and the copy engine. The host reads device memory through these two alone.
#pragma once

#include "../TransferKernels.h"
#include "Queue.h"
#include "Signal.h"

namespace hrx::runtime::hsa {

/// Thread-safe.
class Transfers {
public:
  Transfers(Agent &agent, const TransferKernels &kernels) : kernels(kernels), agent(agent) {}

  /// Adds a packet to a second queue. Nothing there may wait for other queues or for the copy
  /// engine, so its packets are never held up by the user's kernels.
  void submitAside(const Packet &packet, bool barrier, hsa_signal_t completion);
  /// Does not wait.
  void closeSideQueue();

  /// The copy starts after `gate`, the signal of a `gatePacket`, since the engine does not see the
  /// GPU's caches. That packet waits for all else, since AMD's runtime takes only five signals.
  void startOnEngine(std::byte *to, const std::byte *from, uint64_t size, Direction direction,
                     const Signal &gate, const Signal &done) const;

  /// As `Executor::startFetch`. It works after a trap too. `source` keeps `from` alive.
  std::unique_ptr<Fetch> startFetch(const Region &to, const std::byte *from, Owner source);

  const TransferKernels &kernels;

private:
  struct FetchResources;
  struct SignalledFetch;

  void fetchWithKernel(FetchResources &fetch, const std::byte *from);
  bool fetchWithEngine(const std::shared_ptr<FetchResources> &fetch, const std::byte *from);
  bool settleOrKeep(const Signal &signal, Owner used);

  Agent &agent;
  std::mutex mutex;
  /// What the fetches that were given up use. It must outlive the side queue.
  std::vector<Owner> unsettled;
  /// Made when it is first needed.
  std::optional<Queue> sideQueue;
};

} // namespace hrx::runtime::hsa
