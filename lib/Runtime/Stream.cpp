#include "Stream.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace hrx::runtime {

static constexpr size_t smallestQueue = 4096;
static constexpr uint64_t maxStagedBytes = 64 << 20;
/// A page fault is reported through an interrupt and two threads, so its kernel may finish first.
static constexpr std::chrono::seconds faultDelay{1};

/// Only half is in use at a time.
static uint64_t kernargRingBytes(size_t maxInFlight) {
  return 2 * std::max<uint64_t>(8 * maxKernargBytes, std::bit_ceil(maxInFlight) * kernargAlignment);
}

Stream::Stream(const std::shared_ptr<Gpu> &gpu, Transfers &transfers, size_t maxInFlight)
    : gpu(*gpu), transfers(transfers), maxInFlight(maxInFlight),
      slots(std::bit_ceil(2 * maxInFlight)),
      kernargRing(gpu, Pool::Kernarg, kernargRingBytes(maxInFlight)),
      queue(std::in_place, *gpu, std::max(smallestQueue, slots.size())) {
  gpu->status.watch(gpu->fault, [this] { return Clock::now() < mayFaultUntil.load(); });
}

Stream::~Stream() {
  Poller poller(gpu);
  for (retireFinished(); retired < submitted && !gpu.fault.isRaised(); retireFinished())
    poller.pause(signalOf(retired + 1));
  if (retired < submitted)
    abandon();
  queue.reset();
  gpu.status.rings.removeGates(gpu.fault);
  gpu.status.unwatch(gpu.fault);
}

/// A stopped queue completes nothing, so copies that wait for it are let go by hand before their
/// memory is freed.
void Stream::abandon() {
  queue.reset();
  transfers.closeSideQueue();
  std::vector<const Slot *> copies;
  for (WorkId work = retired + 1; work <= submitted; ++work)
    if (const Slot &slot = slotOf(work); slot.route == Route::Engine) {
      gpu.hsa.signal_store_screlease(slot.gate.handle(), 0);
      copies.push_back(&slot);
    }
  Poller poller(gpu);
  for (const Slot *copy : copies)
    for (Clock::time_point deadline = Clock::now() + patienceAfterFault;
         gpu.hsa.signal_load_scacquire(copy->done.handle()) > 0; poller.pause(copy->done.handle()))
      if (gpu.status.isLost() || Clock::now() > deadline)
        return;
}

// Room

/// HSA may move the read index past a packet while its kernel still reads the grid's size from it,
/// so a packet's place is free only once it has finished.
bool Stream::hasRoom(size_t packets, uint64_t stagedBytes) const {
  uint64_t inFlight = submitted - retired;
  uint64_t barrierPackets = (inFlight + signalsPerBarrier - 1) / signalsPerBarrier;
  return inFlight < maxInFlight && kernargHead - kernargTail <= kernargRing.size / 2 &&
         queue->writeIndex() - packetTail + barrierPackets + packets <= queue->size() &&
         (stagedBytes == 0 || stagedInFlight < maxStagedBytes);
}

void Stream::retireOldest() {
  Slot &slot = slotOf(++retired);
  for (Use use : slot.uses)
    hazards.forget(use, retired);
  if (slot.batch && slot.batch->lastReplay == retired)
    std::erase(batchesInFlight, slot.batch.get());
  if (slot.route == Route::Engine)
    gpu.status.rings.removeGate(slot.gate.handle());
  if (retired == lastKernel)
    mayFaultUntil = Clock::now() + faultDelay;
  mustAcquire |= slot.needsAcquire;
  kernargTail = slot.kernargEnd;
  packetTail = slot.packetEnd;
  stagedInFlight -= slot.stagedBytes;
  slot.uses.clear();
  slot.owners.clear();
  slot.batch.reset();
}

void Stream::retireFinished() {
  while (retired < submitted && isFinished(retired + 1))
    retireOldest();
}

bool Stream::releaseStaging() {
  uint64_t before = stagedInFlight;
  for (WorkId work = retired + 1; work <= submitted && stagedInFlight != 0; ++work)
    if (Slot &slot = slotOf(work); slot.stagedBytes != 0 && isFinished(work)) {
      stagedInFlight -= std::exchange(slot.stagedBytes, 0);
      slot.owners.clear();
    }
  return stagedInFlight != before;
}

/// Nothing retires from here until the command is submitted, so the signals that it names stay put.
Stream::Slot &Stream::beginCommand(uint64_t stagedBytes) {
  Slot &slot = slotOf(submitted + 1);
  slot.done.arm(gpu);
  slot.route = Route::Main;
  slot.hasBarrierBit = slot.queueAwaits = slot.needsAcquire = false;
  slot.kernargEnd = kernargHead;
  slot.packetEnd = queue->writeIndex();
  slot.kernel = nullptr;
  stagedInFlight += slot.stagedBytes = stagedBytes;
  ++submitted;
  dependencies.clear();
  return slot;
}

void Stream::noteKernel() {
  lastKernel = submitted;
  mayFaultUntil.store(Clock::time_point::max(), std::memory_order_relaxed);
}

std::byte *Stream::placeKernargs(std::span<const std::byte> kernargs) {
  uint64_t size = alignKernargs(kernargs.size()), mask = kernargRing.size - 1;
  uint64_t start = kernargHead;
  if (uint64_t untilEnd = kernargRing.size - (start & mask); size > untilEnd)
    start += untilEnd;
  // The GPU caches device memory, and may still hold what this part of the ring had a lap ago.
  bool entersNewPart = (start + size) / maxKernargBytes != kernargHead / maxKernargBytes;
  mustAcquire |= gpu.hasKernargsOnDevice && entersNewPart;
  kernargHead = start + size;
  gpu.storeKernargs(kernargRing.data + (start & mask), kernargs);
  return kernargRing.data + (start & mask);
}

// Order

void Stream::recordUses(const Slot &slot) {
  for (Use use : slot.uses)
    hazards.record(use, submitted, dependencies);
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

bool Stream::waitsFor(Route route) const {
  return std::ranges::any_of(
      dependencies, [&](WorkId work) { return slotOf(work).route == route && !isFinished(work); });
}

/// If so, the barrier bit waits for nothing unrelated.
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
      if (isKernel && slot.kernel)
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
  return barrier && !barrierBitsOmitted;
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

void Stream::submit(Dispatch &dispatch) {
  dispatch.packet.kernarg_address = placeKernargs(dispatch.kernargs);
  Slot &slot = beginCommand(dispatch.stagedBytes);
  slot.uses.swap(dispatch.uses);
  slot.owners.swap(dispatch.owners);
  slot.kernel = dispatch.kernel;
  recordUses(slot);

  if (dispatch.kernel) {
    noteKernel();
  } else {
    ++counts.transfers;
    for (Use use : slot.uses)
      findReplayConflicts(use, dependencies);
    if (!isFinished(lastStall) && canGoAside()) {
      slot.route = Route::Side;
      lastOffQueue = submitted;
      return transfers.submitAside(dispatch.packet, waitsFor(Route::Side), slot.done.handle());
    }
  }
  bool barrier = orderMainQueue(dispatch.kernel != nullptr);
  submitToMainQueue({&dispatch.packet, 1}, barrier, slot.done);
  lastDispatch = submitted;
  if (dispatch.kernel) {
    ++counts.dispatches;
    counts.barriers += barrier;
  }
}

void Stream::submit(const Copy &copy) {
  dependencies.clear();
  for (Use use : usesOf(copy))
    findConflicts(use, dependencies);
  CopyRings &rings = gpu.status.rings;
  std::scoped_lock admission(rings.admission);
  // A gate on the main queue comes after this device's earlier ones anyway.
  if (rings.isHeldUp(copy.direction(), canGoAside() ? nullptr : &gpu.fault)) {
    Dispatch dispatch = transfers.kernels.copy(copy);
    return submit(dispatch);
  }

  Slot &slot = beginCommand(copy.stagedBytes);
  slot.gate.arm(gpu);
  slot.uses = {copy.from.use(false), copy.to.use(true)};
  slot.owners = {copy.from.allocation, copy.to.allocation};
  recordUses(slot);
  for (Use use : slot.uses)
    findReplayConflicts(use, dependencies);
  Packet gate = gatePacket();
  if (canGoAside()) {
    transfers.submitAside(gate, waitsFor(Route::Side), slot.gate.handle());
  } else {
    rings.addGate(gpu.fault, slot.gate.handle(), copy.direction());
    submitToMainQueue({&gate, 1}, orderMainQueue(/*isKernel=*/false), slot.gate);
  }
  transfers.startOnEngine(copy, slot.gate, slot.done);
  slot.route = Route::Engine;
  slot.needsAcquire = copy.direction() == Direction::ToDevice;
  lastOffQueue = submitted;
  ++counts.transfers;
}

void Stream::submit(const std::shared_ptr<Batch> &batch) {
  Slot &slot = beginCommand(0);
  if (!batch->kernels.empty())
    noteKernel();
  if (lastOffQueue > retired) {
    for (Use use : batch->uses)
      hazards.findConflicts(use, dependencies);
    std::erase_if(dependencies, [&](WorkId work) { return slotOf(work).route == Route::Main; });
  }
  if (lastDispatch > std::max(retired, behindBarrier))
    for (Use use : batch->firstLevelUses)
      hazards.findConflicts(use, dependencies);
  bool barrier = orderMainQueue(/*isKernel=*/true);

  slot.batch = batch;
  if (batch->lastReplay <= retired)
    batchesInFlight.push_back(batch.get());
  // Its arguments may lie where those of an earlier graph did.
  mustAcquire |= gpu.hasKernargsOnDevice && batch->lastReplay == 0;
  submitToMainQueue(batch->packets, barrier, slot.done);
  counts.dispatches += batch->packets.size() - 1 - batch->transfers;
  counts.transfers += batch->transfers;
  counts.barriers += batch->levels - 1 + barrier;
  lastStall = behindBarrier = batch->lastReplay = submitted;
}

hrx_device_statistics Stream::statistics() const {
  hrx_device_statistics current = counts;
  current.tracked_ranges = hazards.size();
  return current;
}

// Faults

/// Those that are unfinished, and not behind a barrier that waits for such work.
std::set<std::string_view> Stream::runningKernels() const {
  std::set<std::string_view> names;
  for (WorkId work = retired + 1; work <= submitted; ++work) {
    const Slot &slot = slotOf(work);
    if (slot.hasBarrierBit && !names.empty())
      break;
    if (isFinished(work))
      continue;
    if (slot.kernel)
      names.insert(*slot.kernel);
    if (slot.batch) {
      names.insert(slot.batch->kernels.begin(), slot.batch->kernels.end());
      break;
    }
  }
  return names;
}

void Stream::reportFault() const {
  auto quoted = [](std::string_view name) { return "'" + std::string(name) + "'"; };
  std::set<std::string_view> names = runningKernels();
  bool isNamed = std::ranges::any_of(names, [&](std::string_view name) {
    return gpu.fault.reason().find("kernel " + quoted(name)) != std::string::npos;
  });
  gpu.fault.report(names.empty() || isNamed
                       ? ""
                       : " (while kernel " + joinText(names, " or ", quoted) + " was running)");
}

} // namespace hrx::runtime
