// An HSA library that runs no kernels, but acts out the loader's fills and copies. It logs what is
// submitted, works out which order HSA would guarantee, and finishes work only when someone waits.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace hrx::mock {

struct Event {
  /// A `Transfer` is a dispatch of one of the loader's kernels, and a `Copy` runs on the engine.
  enum Kind { Dispatch, Barrier, Transfer, Copy };

  bool hasBarrierBit() const { return packet.header >> HSA_PACKET_HEADER_BARRIER & 1; }
  int acquireScope() const { return packet.header >> HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE & 3; }
  int releaseScope() const { return packet.header >> HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE & 3; }

  template <typename T> T kernarg(size_t offset) const {
    T value;
    std::memcpy(static_cast<void *>(&value),
                static_cast<const char *>(packet.kernarg_address) + offset, sizeof value);
    return value;
  }

  Kind kind;
  hsa_kernel_dispatch_packet_t packet{};
  /// In the order of their creation.
  size_t queue = 0;
  bool raisesInterrupt = false;
  /// Of a copy. With the GPU as both agents, AMD's runtime would run a kernel instead.
  bool namesHostAgent = false;
  void *to = nullptr;
  const void *from = nullptr;
  size_t size = 0;
  /// The events whose signals this one names.
  std::set<size_t> awaited;
  /// Every event that is sure to have finished when this one starts.
  std::set<size_t> after;
  bool finished = false;
};

/// The loader remembers which GPUs it has lost, so each state has a new one.
uint64_t newAgentHandle();

struct State {
  // What the system is like.
  bool starts = true;
  bool hasGpu = true;
  std::vector<std::string> targets{"gfx1100", "gfx11-generic"};
  /// The chip of an integrated GPU that is listed first, if there is one.
  std::string integratedChip;
  bool hostReachesDeviceMemory = false;
  uint32_t queueSize = 256;
  uint64_t deviceMemory = 1 << 30;
  uint32_t descriptorKernargSize = 0;
  /// Waits finish nothing, and time out.
  bool stalled = false;
  /// Packets are dropped unread, and a wait just sets its signal: the cheapest device possible.
  bool discards = false;
  /// Copies on the engine end with an error.
  bool failsCopies = false;
  bool createsSignals = true;
  /// Called inside `hsa_signal_wait_scacquire`, before anything finishes.
  std::function<void()> whileWaiting;
  /// Called inside `hsa_executable_freeze`.
  std::function<void()> whileFreezing;
  uint64_t gpuHandle = newAgentHandle();

  // What has happened.
  std::vector<Event> events;
  /// Memory, signals, queues, readers and executables.
  int liveObjects = 0;
  int liveExecutables = 0;
  std::map<void *, uint64_t> deviceAllocations;
  /// These only grow.
  size_t queues = 0;
  size_t allocations = 0;
  uint64_t allocatedHostBytes = 0;
};

/// Not for use while another thread is inside the library.
State &state();
void reset();
const char *libraryPath();

/// Finishes an event and what it comes after.
void finish(size_t event);
/// On the first queue.
void raiseQueueError(hsa_status_t status);
/// Returns what the handler did: unless that is success, AMD's runtime aborts the process.
hsa_status_t raiseMemoryFault(uint64_t address);
hsa_status_t raiseReset();

} // namespace hrx::mock
#pragma GCC visibility pop
