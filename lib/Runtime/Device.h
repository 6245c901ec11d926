// The thread-safe face of a GPU: submission, host access and waits.
#pragma once

#include "Backlog.h"
#include "Graph.h"
#include "Kernel.h"
#include "Stream.h"

#include <condition_variable>

namespace hrx::runtime {

struct Mapping {
  Region region;
  hrx_map_mode mode;
  Backlog::Ticket ticket;
  /// What the host sees: the region itself, or staging memory.
  Region view;
};

class Device {
public:
  using Deadline = std::chrono::steady_clock::time_point;

  explicit Device(const hrx_device_options &options);

  std::shared_ptr<Allocation> allocate(Pool pool, uint64_t size);

  void dispatch(const Kernel &kernel, const Launch &launch);
  void submit(Copy copy);
  void submit(Fill fill);
  void replay(Graph &graph);

  /// Graphs share the device's lock, so that a replay takes only one.
  auto locked(auto action) {
    std::scoped_lock lock(mutex);
    return action();
  }

  Mapping map(const Region &region, hrx_map_mode mode);
  void unmap(const Mapping &mapping);

  void wait(Deadline deadline);
  hrx_device_statistics statistics();

  /// Lets a test show that the barriers matter.
  void omitBarrierBits() { stream.omitBarrierBits(); }

  const std::shared_ptr<Gpu> gpu;

private:
  using Lock = std::unique_lock<std::mutex>;

  Lock lockForSubmission();
  template <typename Work> void issueOrDefer(Work &work);
  void issue(Dispatch &dispatch) { stream.submit(dispatch); }
  void issue(const Copy &copy) { stream.submit(copy); }
  void issue(const std::shared_ptr<Batch> &batch) { stream.submit(batch); }
  void issue(const Fill &fill);
  void issue(const Replay &replay);
  template <typename Action> void orStop(Action action);

  std::shared_ptr<Allocation> allocateLocked(Pool pool, uint64_t size);
  Region stage(uint64_t size);
  void openMapping(Lock &lock, Mapping &mapping);
  void releaseTicket(Backlog::Ticket ticket);

  void awaitBacklog(Lock &lock, const Backlog::Filter &filter, Deadline deadline = Deadline::max());
  void awaitWork(Lock &lock, WorkId work, Deadline deadline = Deadline::max());

  std::mutex mutex;
  std::condition_variable backlogChanged;
  Backlog backlog;
  /// Small blocks of staging memory. One that has no other owner is free.
  std::vector<std::shared_ptr<Allocation>> stagingCache;
  LaunchScratch scratch;
  Stream stream;
};

} // namespace hrx::runtime
