#include "Device.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hrx::runtime {

static constexpr size_t defaultInFlight = 256;
static constexpr size_t maxBacklog = 1 << 16;
static constexpr size_t maxCachedBlocks = 32;
static constexpr uint64_t minStagingBlock = 4096;
static constexpr uint64_t maxCachedBlock = 1 << 20;
static constexpr uint64_t fillSeedBytes = 1 << 16;

Device::Device(const hrx_device_options &options)
    : gpu(std::make_shared<Gpu>(options)),
      stream(gpu, options.max_in_flight ? options.max_in_flight : defaultInFlight) {}

// Memory

std::shared_ptr<Allocation> Device::allocate(Pool pool, uint64_t size) {
  Lock lock(mutex);
  return allocateLocked(pool, size);
}

std::shared_ptr<Allocation> Device::allocateLocked(Pool pool, uint64_t size) {
  stream.retireFinished();
  try {
    return std::make_shared<Allocation>(gpu, pool, size);
  } catch (const hrx_error &) {
    // Work in flight may be all that keeps released buffers alive.
    stream.drain();
    return std::make_shared<Allocation>(gpu, pool, size);
  }
}

Region Device::stage(uint64_t size) {
  if (size > maxCachedBlock)
    return {allocateLocked(Pool::Host, size), 0, size};
  stream.retireFinished();
  uint64_t blockSize = std::bit_ceil(std::max(size, minStagingBlock));
  for (const std::shared_ptr<Allocation> &block : stagingCache)
    if (block.use_count() == 1 && block->size == blockSize)
      return {block, 0, size};
  if (stagingCache.size() == maxCachedBlocks)
    stagingCache.erase(stagingCache.begin());
  return {stagingCache.emplace_back(allocateLocked(Pool::Host, blockSize)), 0, size};
}

// Submission

/// Later work cannot be ordered after a command that was only half submitted.
template <typename Action> void Device::orStop(Action action) {
  try {
    action();
  } catch (const std::exception &error) {
    gpu->session.fault.raise(error.what());
  }
}

Device::Lock Device::lockForSubmission() {
  Lock lock(mutex);
  gpu->session.fault.check();
  if (backlog.size() >= maxBacklog)
    awaitBacklog(lock, [&](const Backlog::Entry &) { return backlog.size() >= maxBacklog; });
  return lock;
}

template <typename Work> void Device::issueOrDefer(Work &work) {
  if (const auto &uses = usesOf(work); backlog.blocks(uses))
    return backlog.defer(work, uses);
  orStop([&] { issue(work); });
  gpu->session.fault.check();
}

void Device::dispatch(const Kernel &kernel, const Launch &launch) {
  Lock lock = lockForSubmission();
  struct Releaser {
    std::vector<Owner> &owners;
    ~Releaser() { owners.clear(); }
  } releaser{scratch.dispatch.owners};
  if (kernel.prepare(launch, scratch))
    issueOrDefer(scratch.dispatch);
}

void Device::submit(Copy copy) {
  Lock lock = lockForSubmission();
  issueOrDefer(copy);
}

void Device::submit(Fill fill) {
  Lock lock = lockForSubmission();
  issueOrDefer(fill);
}

void Device::replay(Graph &graph) {
  Lock lock = lockForSubmission();
  issueOrDefer(graph.plan(gpu));
}

/// HSA's own fill blocks the caller and cannot wait for other work. So a seed is copied in, and
/// each further copy doubles it.
void Device::issue(const Fill &fill) {
  const Region &to = fill.to;
  Region seed = stage(std::min(to.size, fillSeedBytes));
  for (uint64_t at = 0; at < seed.size; at += fill.pattern.size())
    std::memcpy(seed.data() + at, fill.pattern.data(),
                std::min(fill.pattern.size(), seed.size - at));
  stream.submit({to.part(0, seed.size), seed}, seed.size);
  for (uint64_t filled = seed.size; filled < to.size; filled *= 2) {
    uint64_t size = std::min(filled, to.size - filled);
    stream.submit({to.part(filled, size), to.part(0, size)});
  }
}

void Device::issue(const Replay &replay) {
  for (const auto &step : replay->steps)
    std::visit([&](const auto &work) { issue(work); }, step);
}

// Host access

Mapping Device::map(const Region &region, hrx_map_mode mode) {
  Lock lock(mutex);
  Mapping mapping{region, mode, backlog.requestMapping(region.use(mode != HRX_MAP_READ)), region};
  try {
    openMapping(lock, mapping);
  } catch (...) {
    releaseTicket(mapping.ticket);
    throw;
  }
  return mapping;
}

void Device::openMapping(Lock &lock, Mapping &mapping) {
  awaitBacklog(lock, [&](const Backlog::Entry &entry) { return &entry == &*mapping.ticket; });
  gpu->session.fault.check();
  const Region &region = mapping.region;
  std::vector<WorkId> conflicts;
  if (region.allocation->pool == Pool::Host) {
    stream.findConflicts(region.use(mapping.mode != HRX_MAP_READ), conflicts);
  } else {
    // The copies in and out are ordered like any others, so an overwrite waits for nothing here.
    mapping.view = stage(region.size);
    if (mapping.mode != HRX_MAP_OVERWRITE && region.size != 0)
      orStop([&] { conflicts.push_back(stream.submit({mapping.view, region})); });
  }
  for (WorkId work : conflicts)
    awaitWork(lock, work);
  gpu->session.fault.check();
}

void Device::unmap(const Mapping &mapping) {
  Lock lock(mutex);
  const Region &view = mapping.view;
  if (mapping.mode != HRX_MAP_READ && view.allocation != mapping.region.allocation &&
      view.size != 0)
    orStop([&] {
      gpu->session.fault.check();
      stream.submit({mapping.region, view}, view.size);
    });
  releaseTicket(mapping.ticket);
}

void Device::releaseTicket(Backlog::Ticket ticket) {
  auto issueFreed = [&](Command &command) {
    orStop([&] {
      gpu->session.fault.check();
      std::visit([&](auto &work) { issue(work); }, command);
    });
  };
  orStop([&] { backlog.release(ticket, issueFreed); });
  backlogChanged.notify_all();
}

// Waits

[[noreturn]] static void timeOut() {
  throw hrx_error(HRX_ERROR_TIMEOUT, "the device had not finished its work when the wait ended");
}

void Device::awaitBacklog(Lock &lock, const Backlog::Filter &filter, Deadline deadline) {
  auto isClear = [&] { return !backlog.anyWaits(filter); };
  if (isClear())
    return;
  if (deadline != Deadline::max()) {
    if (!backlogChanged.wait_until(lock, deadline, isClear))
      timeOut();
    return;
  }
  if (backlog.anyWaitsForThisThread(filter))
    throw hrx_error(HRX_ERROR_DEADLOCK,
                    "this call would wait for a mapping that the same thread made; unmap it first");
  backlogChanged.wait(lock, isClear);
}

void Device::awaitWork(Lock &lock, WorkId work, Deadline deadline) {
  while (!stream.isFinished(work)) {
    gpu->session.fault.check();
    Deadline now = Deadline::clock::now();
    if (now >= deadline)
      timeOut();
    hsa_signal_t signal = stream.signalOf(work);
    lock.unlock();
    stream.sleepOn(signal, deadline - now);
    lock.lock();
  }
}

void Device::wait(Deadline deadline) {
  Lock lock(mutex);
  uint64_t lastDeferred = backlog.lastNumber();
  awaitBacklog(
      lock,
      [&](const Backlog::Entry &entry) { return entry.command && entry.number <= lastDeferred; },
      deadline);
  // Newest first: the rest have usually finished by then, so the thread sleeps once.
  for (WorkId work = stream.lastSubmitted(); work > stream.lastRetired(); --work)
    awaitWork(lock, work, deadline);
  stream.retireFinished();
  gpu->session.fault.check();
}

hrx_device_statistics Device::statistics() {
  Lock lock(mutex);
  stream.retireFinished();
  return stream.statistics();
}

} // namespace hrx::runtime
