// An HSA library that runs no kernels. It logs what is submitted, works out which order HSA would
// guarantee, and finishes work only when someone waits for it.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstring>
#include <map>
#include <set>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace hrx::mock {

struct Event {
  enum Kind { Dispatch, Barrier, Copy };

  bool hasBarrierBit() const { return packet.header >> HSA_PACKET_HEADER_BARRIER & 1; }

  template <typename T> T kernarg(size_t offset) const {
    T value;
    std::memcpy(static_cast<void *>(&value),
                static_cast<const char *>(packet.kernarg_address) + offset, sizeof value);
    return value;
  }

  Kind kind;
  hsa_kernel_dispatch_packet_t packet{};
  void *to = nullptr;
  const void *from = nullptr;
  size_t size = 0;
  /// The events whose signals this one names.
  std::set<size_t> awaited;
  /// Every event that is sure to have finished when this one starts.
  std::set<size_t> after;
  bool finished = false;
};

struct State {
  // What the system is like.
  bool starts = true;
  bool hasGpu = true;
  std::vector<std::string> targets{"gfx1100", "gfx11-generic"};
  uint32_t queueSize = 64;
  uint64_t deviceMemory = 1 << 30;
  uint32_t descriptorKernargSize = 0;
  /// Waits finish nothing, and time out.
  bool stalled = false;
  /// Packets are dropped unread, and a wait just sets its signal: the cheapest device possible.
  bool discards = false;

  // What has happened.
  std::vector<Event> events;
  /// Memory, signals, queues, readers, executables, and each `hsa_init`.
  int liveObjects = 0;
  int liveExecutables = 0;
  std::map<void *, uint64_t> deviceAllocations;
};

/// Not for use while another thread is inside the library.
State &state();
void reset();
const char *libraryPath();

/// Finishes an event and what it comes after.
void finish(size_t event);
void raiseQueueError(hsa_status_t status);
/// Returns what the handler did: unless that is success, AMD's runtime aborts the process.
hsa_status_t raiseMemoryFault(uint64_t address);

} // namespace hrx::mock
#pragma GCC visibility pop
