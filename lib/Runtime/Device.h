// Submission, host access and waits, made safe for several threads.
#pragma once

#include "Backlog.h"
#include "BlockPool.h"
#include "Graph.h"
#include "InFlight.h"
#include "Kernel.h"
#include "Poller.h"
#include "TransferKernels.h"

#include <condition_variable>

namespace hrx::runtime {

struct Mapping {
  Region region;
  hrx_map_mode mode;
  Backlog::Ticket ticket;
  /// What the host sees: the region itself, or staging memory.
  Region view;
};

/// No thread holds the lock while it waits for the GPU or for a mapping.
class Device {
public:
  using Deadline = Clock::time_point;

  /// A `maxInFlight` of zero means the default.
  Device(std::unique_ptr<Gpu> opened, size_t maxInFlight);

  std::shared_ptr<Allocation> allocate(Pool pool, uint64_t size);

  void dispatch(const Kernel &kernel, const Launch &launch);
  void submit(Dispatch transfer);
  void submit(Copy copy);
  void replay(Graph &graph);

  /// Graphs share the device's lock, so that a replay takes only one.
  auto locked(auto action) {
    std::scoped_lock lock(mutex);
    return action();
  }

  Mapping map(const Region &region, hrx_map_mode mode);
  void unmap(const Mapping &mapping);
  void read(std::byte *to, const Region &from);
  void write(const Region &to, const std::byte *from);

  void wait(Deadline deadline);
  hrx_device_statistics statistics();
  /// It takes no part in ordering, so it also works on a device that has stopped.
  std::optional<SanitizerReport> fetchReport(const Module &module) const {
    return inFlight.executor().fetchReport(module);
  }

  const std::unique_ptr<Gpu> gpu;
  const TransferKernels transferKernels;

private:
  using Lock = std::unique_lock<std::mutex>;

  Lock lockForSubmission();
  template <typename Work> void issueOrDefer(Lock &lock, Work &work);
  void issue(Lock &lock, Dispatch &dispatch);
  void issue(Lock &lock, const Copy &copy);
  void issue(Lock &lock, const std::shared_ptr<Batch> &batch);
  void issue(Lock &lock, const Replay &replay);
  void issueFreed(Lock &lock, Backlog::Tickets freed);
  template <typename Action> void orStop(Action action);

  Backlog::Ticket claim(const Region &region, hrx_map_mode mode, auto access);
  void release(Backlog::Ticket ticket);
  auto withMemoryReclaimed(auto allocate);
  Region takeStaging(uint64_t size);
  void upload(const Region &to, const Region &staged);
  void download(std::byte *to, const Region &from);

  void pause(Lock &lock, Poller &poller, WorkId work, Deadline deadline = Deadline::max());
  void awaitRoom(Lock &lock, const Batch *batch = nullptr, uint64_t stagedBytes = 0);
  void awaitWork(Lock &lock, WorkId work, Deadline deadline = Deadline::max());
  void awaitSubmitted(Lock &lock, Deadline deadline = Deadline::max());
  void refuseDeadlock(Backlog::Tickets awaited) const;

  BlockPool staging;
  std::mutex mutex;
  std::condition_variable backlogChanged;
  Backlog backlog;
  LaunchScratch scratch;
  InFlight inFlight;
};

} // namespace hrx::runtime
