// Submitted commands: what each has to wait for, and what it keeps alive until it has finished.
#pragma once

#include "Gpu.h"

namespace hrx::runtime {

/// Nothing here blocks: a command is submitted only when `hasRoom`. Not thread-safe.
class InFlight {
public:
  InFlight(Gpu &gpu, const TransferKernels &transferKernels, size_t maxCommands);

  Executor &executor() const { return *ownExecutor; }

  /// For a batch, or for one dispatch or copy if it is null. If there is none, earlier work has to
  /// finish first.
  bool hasRoom(const Batch *batch, uint64_t stagedBytes = 0) const {
    return submitted - retired < maxCommands &&
           (stagedBytes == 0 || stagedInFlight < maxStagedBytes) && executor().hasRoom(batch);
  }

  /// Takes the dispatch's uses and owners, and leaves empty vectors with spare capacity there.
  void submit(Dispatch &dispatch);
  void submit(const Copy &copy);
  void submit(const std::shared_ptr<Batch> &batch);

  /// Appends the commands that the host has to wait for before this access.
  void findConflicts(Use use, std::vector<WorkId> &conflicts) const;

  WorkId lastSubmitted() const { return submitted; }
  WorkId lastRetired() const { return retired; }

  /// Releases what finished work holds, oldest first.
  void retireFinished() {
    for (WorkId last = executor().retireFinished(); retired < last;)
      retireOldest();
  }
  /// Releases the staging memory of finished copies, even if older work still runs. It looks at all
  /// the work in flight, and returns whether it found any.
  bool releaseStaging();

  /// Throws the device's fault, if it has one, with the kernels that were running.
  void checkFault() const {
    if (fault.isRaised())
      reportFault();
  }

  hrx_device_statistics statistics() const;

private:
  static constexpr uint64_t maxStagedBytes = 64 << 20;

  struct Slot {
    std::vector<Use> uses;
    std::vector<Owner> owners;
    uint64_t stagedBytes = 0;
    /// Set only for a dispatch of one of the user's kernels.
    const LoadedKernel *kernel = nullptr;
    /// `batches` keeps it alive.
    const Batch *batch = nullptr;
  };

  Slot &slotOf(WorkId work) { return slots[work & slotMask]; }
  const Slot &slotOf(WorkId work) const { return slots[work & slotMask]; }

  Slot &beginCommand(std::span<const Use> uses, uint64_t stagedBytes);
  void dependOnReplays(std::span<const Use> uses);
  void findReplayConflicts(Use use, std::vector<WorkId> &conflicts) const;
  void retireOldest();
  std::set<std::string_view> runningKernels() const;
  [[noreturn]] void reportFault() const;

  const Fault &fault;
  const size_t maxCommands;
  std::vector<Slot> slots;
  const size_t slotMask;

  WorkId submitted = 0;
  /// This command and all before it have finished.
  WorkId retired = 0;
  uint64_t stagedInFlight = 0;
  HazardMap hazards;
  /// Those with a replay in flight. They stay out of `hazards`, because recording their uses would
  /// cost more than submitting them does.
  std::vector<std::shared_ptr<const Batch>> batches;
  /// What the command that is being submitted has to wait for.
  std::vector<WorkId> dependencies;
  hrx_device_statistics counts{};

  /// It comes last, so that it has waited for the commands before their memory is released.
  const std::unique_ptr<Executor> ownExecutor;
};

} // namespace hrx::runtime
