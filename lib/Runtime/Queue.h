// One AQL queue, with one producer at a time.
#pragma once

#include "Gpu.h"

#include <span>

namespace hrx::runtime {

/// Every packet has this size and starts with its header, so barriers travel in this type too.
using Packet = hsa_kernel_dispatch_packet_t;

inline constexpr uint16_t barrierBit = 1 << HSA_PACKET_HEADER_BARRIER;
inline constexpr size_t signalsPerBarrier =
    std::extent_v<decltype(hsa_barrier_and_packet_t::dep_signal)>;

constexpr uint16_t packetHeader(hsa_packet_type_t type, hsa_fence_scope_t acquire,
                                hsa_fence_scope_t release) {
  return type << HSA_PACKET_HEADER_TYPE | acquire << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         release << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

/// Stalls the queue until up to `signalsPerBarrier` signals are zero, then fences at system scope.
Packet barrierPacket(std::span<const hsa_signal_t> awaited = {});

class Queue {
public:
  explicit Queue(Gpu &gpu);
  Queue(const Queue &) = delete;
  /// Does not wait.
  ~Queue();

  /// Publishes the packets and rings the doorbell. `barrier` sets that bit on the first one, and a
  /// non-null `completion` goes to the last.
  void submit(std::span<const Packet> packets, bool barrier, hsa_signal_t completion);

private:
  void waitForRoom(uint64_t endIndex);

  Gpu &gpu;
  hsa_queue_t *queue = nullptr;
  /// As last seen.
  uint64_t readIndex = 0;
};

} // namespace hrx::runtime
