#include "Transfers.h"
#include "Executable.h"

#include <utility>

namespace hrx::runtime::hsa {

static constexpr uint32_t sideQueueSize = 1024;

/// What must not be freed or reused while a fetch may be running.
struct Transfers::FetchResources {
  Region to;
  Owner source;
  Region kernargs;
  Signal gate;
  Signal done;
};

struct Transfers::SignalledFetch final : Fetch {
  SignalledFetch(Transfers &transfers, std::shared_ptr<FetchResources> resources)
      : transfers(transfers), resources(std::move(resources)) {}
  ~SignalledFetch() override {
    if (isRunning)
      transfers.settleOrKeep(resources->done, resources);
  }

  void finish() override {
    isRunning = false;
    if (!transfers.settleOrKeep(resources->done, resources) || !resources->done.isDone())
      transfers.agent.fault.check();
  }

  Transfers &transfers;
  const std::shared_ptr<FetchResources> resources;
  bool isRunning = false;
};

/// As `Signal::settle`. If that gives up, the work may yet run, so `used` stays until the device
/// closes.
bool Transfers::settleOrKeep(const Signal &signal, Owner used) {
  if (signal.settle())
    return true;
  std::scoped_lock lock(mutex);
  unsettled.push_back(std::move(used));
  return false;
}

void Transfers::submitAside(const Packet &packet, bool barrier, hsa_signal_t completion) {
  std::scoped_lock lock(mutex);
  if (!sideQueue)
    sideQueue.emplace(agent, sideQueueSize);
  // The stream tracks acquires only for the main queue, so every packet here makes its own.
  sideQueue->submit({&packet, 1}, acquiringFromSystem(packet.header) | (barrier ? barrierBit : 0),
                    completion);
}

void Transfers::closeSideQueue() {
  std::scoped_lock lock(mutex);
  sideQueue.reset();
}

void Transfers::startOnEngine(std::byte *to, const std::byte *from, uint64_t size,
                              Direction direction, const Signal &gate, const Signal &done) const {
  // With the GPU on both sides, AMD's runtime would run a kernel instead.
  hsa_agent_t toAgent = agent.handle, fromAgent = agent.hostAgent;
  if (direction == Direction::ToHost)
    std::swap(toAgent, fromAgent);
  hsa_signal_t awaited = gate.handle();
  agent.hsa.check(agent.hsa.amd_memory_async_copy(to, toAgent, from, fromAgent, size, 1, &awaited,
                                                  done.handle()),
                  "start a copy");
}

void Transfers::fetchWithKernel(FetchResources &fetch, const std::byte *from) {
  Dispatch dispatch = kernels.copyFrom(from, fetch.to);
  fetch.kernargs = agent.kernargBlocks.take(dispatch.arguments.size());
  agent.storeKernargs(fetch.kernargs.data(), dispatch.arguments);
  submitAside(packetOf(dispatch, fetch.kernargs.data()), /*barrier=*/false, fetch.done.handle());
}

/// Does nothing and returns false if the copy would queue behind one that waits.
bool Transfers::fetchWithEngine(const std::shared_ptr<FetchResources> &fetch,
                                const std::byte *from) {
  std::scoped_lock admission(agent.status.rings.admission);
  if (agent.status.rings.isHeldUp(Direction::ToHost))
    return false;
  fetch->gate.arm(agent);
  submitAside(gatePacket(), /*barrier=*/false, fetch->gate.handle());
  try {
    startOnEngine(fetch->to.data(), from, fetch->to.size, Direction::ToHost, fetch->gate,
                  fetch->done);
  } catch (const hrx_error &) {
    // Only the gate is in flight, and its signal has to outlive it.
    settleOrKeep(fetch->gate, fetch);
    throw;
  }
  return true;
}

std::unique_ptr<Fetch> Transfers::startFetch(const Region &to, const std::byte *from,
                                             Owner source) {
  auto resources = std::make_shared<FetchResources>(to, std::move(source));
  resources->done.arm(agent);
  // It is made first, so that nothing can throw once the copy has started.
  auto fetch = std::make_unique<SignalledFetch>(*this, resources);
  if (to.size < Copy::smallestForEngine || !fetchWithEngine(resources, from))
    fetchWithKernel(*resources, from);
  fetch->isRunning = true;
  return fetch;
}

} // namespace hrx::runtime::hsa
