// Work in flight: orders each command after those it conflicts with, and retires what has finished.
#pragma once

#include "Command.h"

#include <chrono>
#include <optional>

namespace hrx::runtime {

/// Commands get consecutive ids, and each has a completion signal. Dispatches run on the queue and
/// wait for each other with the barrier bit; transfers run beside it and wait through signals.
/// Nothing here waits for the host, so the device alone makes room. Not thread-safe.
class Stream {
public:
  Stream(const std::shared_ptr<Gpu> &gpu, size_t maxInFlight);
  Stream(const Stream &) = delete;
  ~Stream();

  /// Takes the dispatch's uses and owners, and leaves spare vectors in their place.
  WorkId submit(Dispatch &dispatch);
  /// `stagedBytes` is how much staging memory the copy keeps from being reused.
  WorkId submit(const Copy &copy, uint64_t stagedBytes = 0);
  WorkId submit(const std::shared_ptr<Batch> &batch);

  /// Appends the unfinished work that an access from outside the queue has to wait for.
  void findConflicts(Use use, std::vector<WorkId> &conflicts) const;

  WorkId lastSubmitted() const { return submitted; }
  WorkId lastRetired() const { return retired; }
  bool isFinished(WorkId work) const;
  hsa_signal_t signalOf(WorkId work) const { return slotOf(work).signal; }

  /// Returns when the signal is done, after `limit`, or sooner. Needs no lock.
  void sleepOn(hsa_signal_t signal, std::chrono::nanoseconds limit = waitSlice) const;

  /// Releases what finished work holds, oldest first.
  void retireFinished();
  void drain();

  hrx_device_statistics statistics() const;

  /// Lets a test show that the barriers matter.
  void omitBarrierBits() { barrierBitsOmitted = true; }

private:
  /// A fault completes no signal, so a wait has to look up now and then.
  static constexpr std::chrono::milliseconds waitSlice{10};

  struct Slot {
    hsa_signal_t signal{};
    bool isTransfer = false;
    /// A barrier packet already names this transfer.
    bool queueAwaits = false;
    uint64_t kernargEnd = 0;
    uint64_t stagedBytes = 0;
    std::vector<Use> uses;
    std::vector<Owner> owners;
    std::shared_ptr<Batch> batch;
  };

  Slot &slotOf(WorkId work) { return slots[work & (slots.size() - 1)]; }
  const Slot &slotOf(WorkId work) const { return slots[work & (slots.size() - 1)]; }

  Slot &beginCommand();
  void waitForOldest();
  void retireOldest();
  std::byte *reserveKernargs(uint64_t size);
  void recordUses(const Slot &slot);
  void findReplayConflicts(Use use, std::vector<WorkId> &conflicts) const;
  void stallQueueForTransfers();
  bool needsBarrierBit() const;
  WorkId submitFence(std::span<const hsa_signal_t> awaited);
  void abandon();

  Gpu &gpu;
  const size_t maxInFlight;
  /// At least twice `maxInFlight`: whatever named a signal has retired before its slot comes round.
  std::vector<Slot> slots;
  Allocation kernargRing;
  std::optional<Queue> queue;

  WorkId submitted = 0;
  /// This and all before it have finished.
  WorkId retired = 0;
  /// A packet added now starts after every packet of this command and of those before it.
  WorkId behindBarrier = 0;
  WorkId lastDispatch = 0;
  WorkId lastTransfer = 0;
  uint64_t kernargHead = 0;
  uint64_t kernargTail = 0;
  uint64_t stagedInFlight = 0;

  HazardMap hazards;
  /// Replays stay out of `hazards`, which would cost more than their packets do.
  std::vector<const Batch *> batchesInFlight;

  std::vector<WorkId> dependencies;
  std::vector<hsa_signal_t> awaitedSignals;
  hrx_device_statistics counts{};
  bool barrierBitsOmitted = false;
};

} // namespace hrx::runtime
