#include "Transfers.h"
#include "Executable.h"

#include <utility>

namespace hrx::runtime::hsa {

static constexpr uint32_t sideQueueSize = 1024;

struct Transfers::SignalledFetch final : Fetch {
  SignalledFetch(const Fault &fault, Region to) : fault(fault), to(std::move(to)) {}
  /// The memory and the signals must not be given back while the copy may be running.
  ~SignalledFetch() override {
    if (isRunning)
      done.settle();
  }

  void finish() override {
    isRunning = false;
    if (!done.settle() || !done.isDone())
      fault.check();
  }

  const Fault &fault;
  Region to;
  Region kernargs;
  Signal gate;
  Signal done;
  bool isRunning = false;
};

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

void Transfers::fetchWithKernel(SignalledFetch &fetch, const std::byte *from) {
  Dispatch dispatch = kernels.copyFrom(from, fetch.to);
  fetch.kernargs = agent.kernargBlocks.take(dispatch.arguments.size());
  agent.storeKernargs(fetch.kernargs.data(), dispatch.arguments);
  submitAside(packetOf(dispatch, fetch.kernargs.data()), /*barrier=*/false, fetch.done.handle());
}

/// Does nothing and returns false if the copy would queue behind one that waits.
bool Transfers::fetchWithEngine(SignalledFetch &fetch, const std::byte *from) {
  std::scoped_lock admission(agent.status.rings.admission);
  if (agent.status.rings.isHeldUp(Direction::ToHost))
    return false;
  fetch.gate.arm(agent);
  submitAside(gatePacket(), /*barrier=*/false, fetch.gate.handle());
  try {
    startOnEngine(fetch.to.data(), from, fetch.to.size, Direction::ToHost, fetch.gate, fetch.done);
  } catch (const hrx_error &) {
    // Only the gate is in flight, and its signal has to outlive it.
    fetch.gate.settle();
    throw;
  }
  return true;
}

std::unique_ptr<Fetch> Transfers::startFetch(const Region &to, const std::byte *from) {
  auto fetch = std::make_unique<SignalledFetch>(agent.fault, to);
  fetch->done.arm(agent);
  if (to.size < Copy::smallestForEngine || !fetchWithEngine(*fetch, from))
    fetchWithKernel(*fetch, from);
  fetch->isRunning = true;
  return fetch;
}

} // namespace hrx::runtime::hsa
