// Turns commands and their dependencies into packets, barriers and fences.
#pragma once

#include "Transfers.h"

namespace hrx::runtime::hsa {

/// Each command has a completion signal. Kernels run on the main queue and wait for each other with
/// the barrier bit. Large copies run on the copy engine, and a fill or copy that could start at
/// once takes the side queue while the main one is stalled.
class Stream : public Executor {
public:
  Stream(Agent &agent, const TransferKernels &transferKernels, size_t maxInFlight);
  ~Stream() override;

  bool hasRoom(const Batch *batch) const override;
  void submit(const Dispatch &dispatch, std::span<const WorkId> after) override;
  void submit(const Copy &copy, std::span<const WorkId> after) override;
  std::vector<Step> prepare(std::span<const Level> levels) override;
  void submit(Batch &batch, const HazardMap &hazards) override;

  /// A submission that threw may have left its command without a slot.
  bool isFinished(WorkId work) const final {
    return work <= retired || (work <= submitted && slotOf(work).done.isDone());
  }
  WorkId retireFinished() final;
  bool followsAllKernels(WorkId work) const override { return slotOf(work).hasBarrierBit; }
  uint64_t barrierCount() const override { return barriers; }

  bool spin(WorkId work, std::chrono::nanoseconds time) const override {
    return slotOf(work).done.spin(time);
  }
  std::unique_ptr<Fetch> startFetch(const Region &to, const Region &from) final {
    return transfers.startFetch(to, from.data(), from.allocation);
  }
  std::optional<SanitizerReport> fetchReport(const Module &module) override;

private:
  enum class Route : uint8_t { Main, Side, Engine };

  struct Slot {
    Signal done;
    /// What a copy on the engine waits for.
    Signal gate;
    Route route = Route::Main;
    /// It is a single dispatch of one of the user's kernels.
    bool isKernel = false;
    bool hasBarrierBit = false;
    /// A barrier packet on the main queue already waits for it.
    bool queueAwaits = false;
    /// It writes device memory without updating the GPU's caches, and no acquire is planned yet.
    bool needsAcquire = false;
    uint64_t kernargEnd = 0;
    uint64_t packetEnd = 0;
  };

  Slot &slotOf(WorkId work) { return slots[work & slotMask]; }
  const Slot &slotOf(WorkId work) const { return slots[work & slotMask]; }

  Slot &beginCommand();
  void noteKernel();
  void retireOldest();
  std::byte *placeKernargs(std::span<const std::byte> kernargs);

  bool waitsFor(Route route) const;
  bool canGoAside() const { return !waitsFor(Route::Main) && !waitsFor(Route::Engine); }
  bool dependsOnAllThatRuns();
  bool precedesNextPacket(WorkId work) const;
  bool wantsBarrierBit(bool isKernel);
  bool orderMainQueue(bool isKernel);
  void submitToMainQueue(std::span<const Packet> packets, bool barrier, const Signal &completion);

  void abandon();

  Agent &agent;
  Transfers transfers;
  /// There are at least twice `maxInFlight`, so every packet that waits for a slot's signal has
  /// retired before the slot is used again.
  std::vector<Slot> slots;
  const size_t slotMask;
  const std::shared_ptr<Allocation> kernargRing;
  std::optional<Queue> queue;

  WorkId submitted = 0;
  /// This command and all before it have finished.
  WorkId retired = 0;
  /// A packet added to the main queue starts after those of this command and of earlier ones.
  WorkId behindBarrier = 0;
  /// Until this has finished, the main queue may be waiting for a kernel or a copy.
  WorkId lastStall = 0;
  /// The last single dispatch on the main queue, which may be a fill or a copy.
  WorkId lastDispatch = 0;
  /// The last command with one of the user's kernels.
  WorkId lastKernel = 0;
  /// The last command on the side queue or the copy engine.
  WorkId lastOffQueue = 0;
  /// The GPU's caches may hold stale lines, so the main queue's next packet acquires from the
  /// system.
  bool mustAcquire = false;
  uint64_t kernargHead = 0;
  uint64_t kernargTail = 0;
  /// The main queue's packets before this index have finished.
  uint64_t packetTail = 0;
  uint64_t barriers = 0;
  /// A page fault before then may come from this device. HSA's thread reads it.
  std::atomic<Clock::time_point> mayFaultUntil = Clock::time_point::min();

  /// What the command that is being submitted has to wait for.
  std::vector<WorkId> dependencies;
  std::vector<hsa_signal_t> awaitedSignals;
};

} // namespace hrx::runtime::hsa
