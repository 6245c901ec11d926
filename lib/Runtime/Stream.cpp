#include "Stream.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hrx::runtime {

static constexpr uint64_t kernargRingBytes = 8 * maxKernargBytes;
static constexpr uint64_t maxStagedBytes = 256 << 20;

Stream::Stream(const std::shared_ptr<Gpu> &gpu, size_t maxInFlight)
    : gpu(*gpu), maxInFlight(maxInFlight), slots(std::bit_ceil(2 * maxInFlight)),
      kernargRing(gpu, Pool::Kernarg, kernargRingBytes), queue(std::in_place, *gpu) {}

Stream::~Stream() {
  try {
    drain();
  } catch (const std::exception &) {
    abandon();
  }
  queue.reset();
  for (const Slot &slot : slots)
    if (slot.signal.handle)
      gpu.hsa.signal_destroy(slot.signal);
}

/// A stopped queue completes nothing, so transfers that wait for it are let go by hand before their
/// memory is freed.
void Stream::abandon() {
  queue.reset();
  for (WorkId work = retired + 1; work <= submitted; ++work)
    if (!slotOf(work).isTransfer)
      gpu.hsa.signal_store_screlease(signalOf(work), 0);
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (WorkId work = retired + 1; work <= submitted; ++work)
    while (gpu.hsa.signal_load_scacquire(signalOf(work)) > 0 &&
           std::chrono::steady_clock::now() < deadline)
      sleepOn(signalOf(work));
}

bool Stream::isFinished(WorkId work) const {
  if (work <= retired)
    return true;
  hsa_signal_value_t value = gpu.hsa.signal_load_scacquire(signalOf(work));
  if (value < 0)
    gpu.session.fault.raise("a copy failed");
  return value == 0;
}

void Stream::sleepOn(hsa_signal_t signal, std::chrono::nanoseconds limit) const {
  uint64_t nanoseconds = std::min<std::chrono::nanoseconds>(limit, waitSlice).count();
  gpu.hsa.signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1,
                                nanoseconds * gpu.ticksPerSecond / std::nano::den,
                                HSA_WAIT_STATE_BLOCKED);
}

void Stream::retireOldest() {
  Slot &slot = slotOf(++retired);
  for (Use use : slot.uses)
    hazards.forget(use, retired);
  if (slot.batch && slot.batch->lastReplay == retired)
    std::erase(batchesInFlight, slot.batch.get());
  kernargTail = slot.kernargEnd;
  stagedInFlight -= std::exchange(slot.stagedBytes, 0);
  slot.uses.clear();
  slot.owners.clear();
  slot.batch.reset();
}

void Stream::retireFinished() {
  while (retired < submitted && isFinished(retired + 1))
    retireOldest();
}

void Stream::waitForOldest() {
  do {
    gpu.session.fault.check();
    sleepOn(signalOf(retired + 1));
  } while (!isFinished(retired + 1));
  retireOldest();
}

void Stream::drain() {
  while (retired < submitted)
    waitForOldest();
}

/// The slot of command `submitted + 1`. Nothing retires from here until that is submitted, so the
/// signals that it names stay put.
Stream::Slot &Stream::beginCommand() {
  retireFinished();
  while (submitted - retired >= maxInFlight || stagedInFlight > maxStagedBytes)
    waitForOldest();
  Slot &slot = slotOf(submitted + 1);
  if (slot.signal.handle)
    gpu.hsa.signal_store_relaxed(slot.signal, 1);
  else
    gpu.hsa.check(gpu.hsa.signal_create(1, 0, nullptr, &slot.signal), "create a signal");
  slot.isTransfer = slot.queueAwaits = false;
  slot.kernargEnd = kernargHead;
  dependencies.clear();
  return slot;
}

std::byte *Stream::reserveKernargs(uint64_t size) {
  size = alignKernargs(size);
  if (uint64_t untilEnd = kernargRingBytes - kernargHead % kernargRingBytes; size > untilEnd)
    kernargHead += untilEnd;
  kernargHead += size;
  while (kernargHead - kernargTail > kernargRingBytes)
    waitForOldest();
  return kernargRing.data + (kernargHead - size) % kernargRingBytes;
}

void Stream::recordUses(const Slot &slot) {
  for (Use use : slot.uses)
    hazards.record(use, submitted + 1, dependencies);
}

void Stream::findReplayConflicts(Use use, std::vector<WorkId> &conflicts) const {
  for (const Batch *batch : batchesInFlight)
    if (batch->footprint.conflictsWith({&use, 1}))
      conflicts.push_back(batch->lastReplay);
}

void Stream::findConflicts(Use use, std::vector<WorkId> &conflicts) const {
  hazards.findConflicts(use, conflicts);
  findReplayConflicts(use, conflicts);
}

void Stream::stallQueueForTransfers() {
  awaitedSignals.clear();
  for (WorkId work : dependencies) {
    Slot &slot = slotOf(work);
    if (slot.isTransfer && !std::exchange(slot.queueAwaits, true) && !isFinished(work))
      awaitedSignals.push_back(slot.signal);
  }
  for (std::span rest(awaitedSignals); !rest.empty();) {
    size_t count = std::min(rest.size(), signalsPerBarrier);
    Packet packet = barrierPacket(rest.first(count));
    queue->submit({&packet, 1}, /*barrier=*/false, {});
    rest = rest.subspan(count);
  }
}

bool Stream::needsBarrierBit() const {
  return !barrierBitsOmitted && std::ranges::any_of(dependencies, [&](WorkId work) {
    return work > behindBarrier && !slotOf(work).isTransfer && !isFinished(work);
  });
}

WorkId Stream::submit(Dispatch &dispatch) {
  std::byte *kernargs = reserveKernargs(dispatch.kernargs.size());
  std::ranges::copy(dispatch.kernargs, kernargs);
  dispatch.packet.kernarg_address = kernargs;

  Slot &slot = beginCommand();
  slot.uses.swap(dispatch.uses);
  slot.owners.swap(dispatch.owners);
  recordUses(slot);
  stallQueueForTransfers();
  bool barrier = needsBarrierBit();
  queue->submit({&dispatch.packet, 1}, barrier, slot.signal);
  if (barrier)
    behindBarrier = submitted;
  ++counts.dispatches;
  counts.barriers += barrier;
  return lastDispatch = ++submitted;
}

WorkId Stream::submitFence(std::span<const hsa_signal_t> awaited) {
  Slot &slot = beginCommand();
  Packet packet = barrierPacket(awaited);
  queue->submit({&packet, 1}, /*barrier=*/true, slot.signal);
  return behindBarrier = ++submitted;
}

WorkId Stream::submit(const Copy &copy, uint64_t stagedBytes) {
  // The copy engine is outside the GPU's coherence domain. Where dispatches fence only at agent
  // scope, it needs a system fence on each side.
  bool needsFences = gpu.releaseScope != HSA_FENCE_SCOPE_SYSTEM;
  WorkId fence = needsFences ? submitFence({}) : 0;

  Slot &slot = beginCommand();
  slot.isTransfer = true;
  slot.uses = {copy.from.use(false), copy.to.use(true)};
  slot.owners = {copy.from.allocation, copy.to.allocation};
  recordUses(slot);
  for (Use use : slot.uses)
    findReplayConflicts(use, dependencies);
  dependencies.push_back(fence);
  std::ranges::sort(dependencies);
  dependencies.erase(std::ranges::unique(dependencies).begin(), dependencies.end());
  awaitedSignals.clear();
  for (WorkId work : dependencies)
    if (!isFinished(work))
      awaitedSignals.push_back(signalOf(work));

  // Both agents must reach both sides, and only the GPU does.
  gpu.hsa.check(gpu.hsa.amd_memory_async_copy(
                    copy.to.data(), gpu.agent, copy.from.data(), gpu.agent, copy.to.size,
                    awaitedSignals.size(), awaitedSignals.empty() ? nullptr : awaitedSignals.data(),
                    slot.signal),
                "start a copy");
  stagedInFlight += slot.stagedBytes = stagedBytes;
  ++counts.transfers;
  lastTransfer = ++submitted;
  if (needsFences) {
    slot.queueAwaits = true;
    submitFence({&slot.signal, 1});
  }
  return lastTransfer;
}

WorkId Stream::submit(const std::shared_ptr<Batch> &batch) {
  Slot &slot = beginCommand();
  if (lastTransfer > retired) {
    for (Use use : batch->uses)
      hazards.findConflicts(use, dependencies);
    stallQueueForTransfers();
    dependencies.clear();
  }
  if (lastDispatch > std::max(retired, behindBarrier))
    for (Use use : batch->firstLevelUses)
      hazards.findConflicts(use, dependencies);
  bool barrier = needsBarrierBit();

  slot.batch = batch;
  if (batch->lastReplay <= retired)
    batchesInFlight.push_back(batch.get());
  queue->submit(batch->packets, barrier, slot.signal);
  counts.dispatches += batch->packets.size() - 1;
  counts.barriers += batch->levels - 1 + barrier;
  return behindBarrier = batch->lastReplay = ++submitted;
}

hrx_device_statistics Stream::statistics() const {
  hrx_device_statistics current = counts;
  current.tracked_ranges = hazards.size();
  return current;
}

} // namespace hrx::runtime
