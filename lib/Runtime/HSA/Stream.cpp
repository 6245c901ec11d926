#include "Stream.h"
#include "Executable.h"
#include "PacketBatch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace hrx::runtime::hsa {

static constexpr size_t smallestQueue = 4096;
/// A page fault is reported through an interrupt and two threads, so its kernel may finish first.
static constexpr std::chrono::seconds faultDelay{1};

/// A command is submitted only while at most half of the ring is in use.
static uint64_t kernargRingBytes(size_t maxInFlight) {
  return 2 * std::max<uint64_t>(8 * maxKernargBytes, std::bit_ceil(maxInFlight) * kernargAlignment);
}

Stream::Stream(Agent &agent, const TransferKernels &transferKernels, size_t maxInFlight)
    : agent(agent), transfers(agent, transferKernels), slots(std::bit_ceil(2 * maxInFlight)),
      slotMask(slots.size() - 1),
      kernargRing(agent.allocateKernargs(kernargRingBytes(maxInFlight))),
      queue(std::in_place, agent, std::max(smallestQueue, slots.size())) {
  agent.status.watch(agent.fault, [this] { return Clock::now() < mayFaultUntil.load(); });
}

Stream::~Stream() {
  for (Poller poller; retireFinished() < submitted && !agent.fault.isRaised();)
    slotOf(retired + 1).done.pause(poller);
  if (retired < submitted)
    abandon();
  queue.reset();
  agent.status.rings.removeGates(agent.fault);
  agent.status.unwatch(agent.fault);
}

/// A stopped queue opens no gates. So this opens them, and waits for their copies, which must end
/// before their memory is freed.
void Stream::abandon() {
  queue.reset();
  transfers.closeSideQueue();
  std::vector<const Slot *> copies;
  for (WorkId work = retired + 1; work <= submitted; ++work)
    if (const Slot &slot = slotOf(work); slot.route == Route::Engine) {
      agent.hsa.signal_store_screlease(slot.gate.handle(), 0);
      copies.push_back(&slot);
    }
  for (const Slot *copy : copies)
    if (!copy->done.settle())
      return;
}

// Room

/// HSA may move the read index past a packet while its kernel still reads the grid's size from it,
/// so a packet's place is free only once it has finished.
bool Stream::hasRoom(const Batch *batch) const {
  size_t packets = batch ? static_cast<const PacketBatch *>(batch)->packets.size() : 1;
  uint64_t barrierPackets = (submitted - retired + signalsPerBarrier - 1) / signalsPerBarrier;
  return kernargHead - kernargTail <= kernargRing->size / 2 &&
         queue->writeIndex() - packetTail + barrierPackets + packets <= queue->size();
}

void Stream::retireOldest() {
  const Slot &slot = slotOf(++retired);
  if (slot.route == Route::Engine)
    agent.status.rings.removeGate(slot.gate.handle());
  if (retired == lastKernel)
    mayFaultUntil = Clock::now() + faultDelay;
  mustAcquire |= slot.needsAcquire;
  kernargTail = slot.kernargEnd;
  packetTail = slot.packetEnd;
}

WorkId Stream::retireFinished() {
  while (retired < submitted && slotOf(retired + 1).done.isDone())
    retireOldest();
  return retired;
}

Stream::Slot &Stream::beginCommand() {
  Slot &slot = slotOf(submitted + 1);
  slot.done.arm(agent);
  slot.route = Route::Main;
  slot.isKernel = slot.hasBarrierBit = slot.queueAwaits = slot.needsAcquire = false;
  slot.kernargEnd = kernargHead;
  slot.packetEnd = queue->writeIndex();
  ++submitted;
  return slot;
}

void Stream::noteKernel() {
  lastKernel = submitted;
  mayFaultUntil.store(Clock::time_point::max(), std::memory_order_relaxed);
}

std::byte *Stream::placeKernargs(std::span<const std::byte> kernargs) {
  uint64_t size = alignKernargs(kernargs.size()), mask = kernargRing->size - 1;
  uint64_t start = kernargHead;
  if (uint64_t untilEnd = kernargRing->size - (start & mask); size > untilEnd)
    start += untilEnd;
  // The GPU caches device memory, and may still hold what this part of the ring had a lap ago.
  bool entersNewPart = (start + size) / maxKernargBytes != kernargHead / maxKernargBytes;
  mustAcquire |= agent.hasKernargsOnDevice && entersNewPart;
  kernargHead = start + size;
  agent.storeKernargs(kernargRing->data + (start & mask), kernargs);
  return kernargRing->data + (start & mask);
}

// Order

bool Stream::waitsFor(Route route) const {
  return std::ranges::any_of(
      dependencies, [&](WorkId work) { return slotOf(work).route == route && !isFinished(work); });
}

/// Whether the command depends on every earlier one that may still be running. In that case the
/// barrier bit waits for nothing unrelated.
bool Stream::dependsOnAllThatRuns() {
  std::ranges::sort(dependencies);
  dependencies.erase(std::ranges::unique(dependencies).begin(), dependencies.end());
  WorkId settled = std::max(retired, behindBarrier);
  auto later = std::ranges::upper_bound(dependencies, settled);
  return settled + (dependencies.end() - later) + 1 == submitted;
}

/// Whether it will have finished when a packet that is added to the main queue now starts.
bool Stream::precedesNextPacket(WorkId work) const {
  const Slot &slot = slotOf(work);
  return slot.queueAwaits || (slot.route == Route::Main && work <= behindBarrier) ||
         isFinished(work);
}

/// The bit is cheaper than a barrier packet, but also waits for unrelated work. That is accepted
/// only between two of the user's kernels.
bool Stream::wantsBarrierBit(bool isKernel) {
  bool waitsOnQueue = false;
  for (WorkId work : dependencies)
    if (const Slot &slot = slotOf(work); slot.route == Route::Main && !precedesNextPacket(work)) {
      if (isKernel && slot.isKernel)
        return true;
      waitsOnQueue = true;
    }
  return waitsOnQueue && dependsOnAllThatRuns();
}

/// Adds the barrier packets that the dependencies need. Returns whether the next packet needs the
/// barrier bit too.
bool Stream::orderMainQueue(bool isKernel) {
  bool barrier = wantsBarrierBit(isKernel);
  awaitedSignals.clear();
  for (WorkId work : dependencies) {
    Slot &slot = slotOf(work);
    mustAcquire |= std::exchange(slot.needsAcquire, false);
    if ((barrier && slot.route == Route::Main) || precedesNextPacket(work))
      continue;
    slot.queueAwaits = true;
    awaitedSignals.push_back(slot.done.handle());
  }
  for (std::span rest(awaitedSignals); !rest.empty();) {
    size_t count = std::min(rest.size(), signalsPerBarrier);
    Packet packet = barrierPacket(rest.first(count));
    queue->submit({&packet, 1}, packet.header, {});
    rest = rest.subspan(count);
  }
  if (barrier || !awaitedSignals.empty())
    lastStall = submitted;
  return barrier;
}

// Submission

void Stream::submitToMainQueue(std::span<const Packet> packets, bool barrier,
                               const Signal &completion) {
  uint16_t header = packets.front().header | (barrier ? barrierBit : 0);
  // A barrier packet's acquire may take place before its wait is over.
  if (mustAcquire && isDispatch(header)) {
    header = acquiringFromSystem(header);
    mustAcquire = false;
  }
  queue->submit(packets, header, completion.handle());
  Slot &slot = slotOf(submitted);
  slot.packetEnd = queue->writeIndex();
  slot.hasBarrierBit = barrier;
  if (barrier)
    behindBarrier = submitted - 1;
}

void Stream::submit(const Dispatch &dispatch, std::span<const WorkId> after) {
  Packet packet = packetOf(dispatch, placeKernargs(dispatch.arguments));
  Slot &slot = beginCommand();
  dependencies.assign(after.begin(), after.end());
  slot.isKernel = !dispatch.isTransfer;
  if (slot.isKernel) {
    noteKernel();
  } else if (!isFinished(lastStall) && canGoAside()) {
    slot.route = Route::Side;
    lastOffQueue = submitted;
    return transfers.submitAside(packet, waitsFor(Route::Side), slot.done.handle());
  }
  bool barrier = orderMainQueue(slot.isKernel);
  submitToMainQueue({&packet, 1}, barrier, slot.done);
  lastDispatch = submitted;
  barriers += barrier && slot.isKernel;
}

void Stream::submit(const Copy &copy, std::span<const WorkId> after) {
  dependencies.assign(after.begin(), after.end());
  Direction direction =
      copy.to.allocation->pool == Pool::Device ? Direction::ToDevice : Direction::ToHost;
  CopyRings &rings = agent.status.rings;
  std::scoped_lock admission(rings.admission);
  // If the gate goes on the main queue, it opens after this device's earlier gates anyway, so those
  // cannot delay the copy.
  if (rings.isHeldUp(direction, canGoAside() ? nullptr : &agent.fault))
    return submit(transfers.kernels.copy(copy), after);

  Slot &slot = beginCommand();
  slot.gate.arm(agent);
  Packet gate = gatePacket();
  if (canGoAside()) {
    transfers.submitAside(gate, waitsFor(Route::Side), slot.gate.handle());
  } else {
    rings.addGate(agent.fault, slot.gate.handle(), direction);
    submitToMainQueue({&gate, 1}, orderMainQueue(/*isKernel=*/false), slot.gate);
  }
  transfers.startOnEngine(copy.to.data(), copy.from.data(), copy.to.size, direction, slot.gate,
                          slot.done);
  slot.route = Route::Engine;
  slot.needsAcquire = direction == Direction::ToDevice;
  lastOffQueue = submitted;
}

std::vector<Step> Stream::prepare(std::span<const Level> levels) {
  return cutIntoBatches(agent, levels, queue->size() / 2);
}

void Stream::submit(Batch &prepared, const HazardMap &hazards) {
  auto &batch = static_cast<PacketBatch &>(prepared);
  Slot &slot = beginCommand();
  if (batch.dispatches != 0)
    noteKernel();
  dependencies.clear();
  if (lastOffQueue > retired) {
    for (Use use : batch.uses)
      hazards.findConflicts(use, dependencies);
    std::erase_if(dependencies, [&](WorkId work) { return slotOf(work).route == Route::Main; });
  }
  if (lastDispatch > std::max(retired, behindBarrier))
    for (Use use : batch.firstLevelUses)
      hazards.findConflicts(use, dependencies);
  bool barrier = !dependencies.empty() && orderMainQueue(/*isKernel=*/true);

  // The GPU may have cached the arguments of an earlier graph, which had the same block.
  if (!std::exchange(batch.hasRun, true))
    mustAcquire |= agent.hasKernargsOnDevice;
  submitToMainQueue(batch.packets, barrier, slot.done);
  barriers += batch.levels - 1 + barrier;
  lastStall = behindBarrier = submitted;
}

// The sanitizer

std::optional<SanitizerReport> Stream::fetchReport(const Module &module) {
  if (agent.status.isLost())
    return std::nullopt;
  const std::byte *variable =
      static_cast<const Executable &>(module).findVariable(std::string(sanitizerReportSymbol));
  if (!variable)
    return std::nullopt;
  SanitizerReport report{};
  Region staged{agent.allocate(Pool::Host, sizeof report), 0, sizeof report};
  transfers.startFetch(staged, variable, module.shared_from_this())->finish();
  std::memcpy(&report, staged.data(), sizeof report);
  return report;
}

} // namespace hrx::runtime::hsa
