// One AQL queue, with one producer at a time.
#pragma once

#include "Agent.h"

#include <span>

namespace hrx::runtime::hsa {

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

constexpr bool isDispatch(uint16_t header) {
  return (header >> HSA_PACKET_HEADER_TYPE & 0xFF) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
}

constexpr uint16_t withSystemScope(uint16_t header, int field) {
  return (header & ~(3 << field)) | HSA_FENCE_SCOPE_SYSTEM << field;
}
constexpr uint16_t acquiringFromSystem(uint16_t header) {
  return withSystemScope(header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE);
}
constexpr uint16_t releasingToSystem(uint16_t header) {
  return withSystemScope(header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
}

/// Stalls the queue until up to `signalsPerBarrier` signals are zero. It has no fences.
Packet barrierPacket(std::span<const hsa_signal_t> awaited = {});
/// Lets the copy engine see what the kernels that have finished wrote, on any queue.
Packet gatePacket();

class Queue {
public:
  /// `preferredSize` is a power of two. It is clamped to the GPU's limits.
  Queue(Agent &agent, uint32_t preferredSize);
  Queue(const Queue &) = delete;
  /// Does not wait.
  ~Queue();

  uint32_t size() const { return queue->size; }
  uint64_t writeIndex() const { return written; }

  /// Publishes at most `size` packets, and rings the doorbell. The first gets `firstHeader`, and
  /// the last `completion`.
  void submit(std::span<const Packet> packets, uint16_t firstHeader, hsa_signal_t completion);

private:
  void waitForRoom(uint64_t endIndex);

  Agent &agent;
  hsa_queue_t *queue = nullptr;
  uint64_t written = 0;
  /// The queue's read index when it was last loaded.
  uint64_t readIndex = 0;
};

} // namespace hrx::runtime::hsa
