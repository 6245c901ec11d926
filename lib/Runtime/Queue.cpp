#include "Queue.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

namespace hrx::runtime {

static constexpr uint32_t preferredQueueSize = 4096;

Packet barrierPacket(std::span<const hsa_signal_t> awaited) {
  hsa_barrier_and_packet_t packet{.header =
                                      packetHeader(HSA_PACKET_TYPE_BARRIER_AND,
                                                   HSA_FENCE_SCOPE_SYSTEM, HSA_FENCE_SCOPE_SYSTEM)};
  std::ranges::copy(awaited, packet.dep_signal);
  return std::bit_cast<Packet>(packet);
}

Queue::Queue(Gpu &gpu) : gpu(gpu) {
  uint32_t size = std::clamp(preferredQueueSize, gpu.info<uint32_t>(HSA_AGENT_INFO_QUEUE_MIN_SIZE),
                             gpu.info<uint32_t>(HSA_AGENT_INFO_QUEUE_MAX_SIZE));
  auto onError = [](hsa_status_t status, hsa_queue_t *, void *data) {
    Gpu &gpu = *static_cast<Gpu *>(data);
    gpu.session.fault.raise(gpu.hsa.describe(status));
  };
  gpu.hsa.check(gpu.hsa.queue_create(gpu.agent, size, HSA_QUEUE_TYPE_SINGLE, onError, &gpu,
                                     UINT32_MAX, UINT32_MAX, &queue),
                "create a queue");
}

Queue::~Queue() { gpu.hsa.queue_destroy(queue); }

void Queue::waitForRoom(uint64_t endIndex) {
  while (endIndex - (readIndex = gpu.hsa.queue_load_read_index_scacquire(queue)) > queue->size) {
    gpu.session.fault.check();
    // HSA has nothing to sleep on for the read index.
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

/// The processor may take a packet as soon as its header is valid, so the header goes last.
static void publish(Packet &slot, const Packet &packet, uint32_t extraHeaderBits,
                    const hsa_signal_t *completion) {
  uint32_t headerAndSetup;
  std::memcpy(&headerAndSetup, &packet, sizeof headerAndSetup);
  std::memcpy(reinterpret_cast<char *>(&slot) + sizeof headerAndSetup,
              reinterpret_cast<const char *>(&packet) + sizeof headerAndSetup,
              sizeof packet - sizeof headerAndSetup);
  if (completion)
    slot.completion_signal = *completion;
  __atomic_store_n(reinterpret_cast<uint32_t *>(&slot), headerAndSetup | extraHeaderBits,
                   __ATOMIC_RELEASE);
}

void Queue::submit(std::span<const Packet> packets, bool barrier, hsa_signal_t completion) {
  auto *ring = static_cast<Packet *>(queue->base_address);
  uint64_t mask = queue->size - 1;
  uint32_t extraHeaderBits = barrier ? barrierBit : 0;
  // Each run is rung for before the next waits for room. At half a ring, the two overlap.
  while (!packets.empty()) {
    size_t count = std::min<size_t>(packets.size(), (mask + 2) / 2);
    uint64_t index = gpu.hsa.queue_add_write_index_relaxed(queue, count);
    if (index + count - readIndex > mask + 1)
      waitForRoom(index + count);
    for (const Packet &packet : packets.first(count - 1))
      publish(ring[index++ & mask], packet, std::exchange(extraHeaderBits, 0), nullptr);
    publish(ring[index & mask], packets[count - 1], std::exchange(extraHeaderBits, 0),
            count == packets.size() ? &completion : nullptr);
    gpu.hsa.signal_store_screlease(queue->doorbell_signal, static_cast<hsa_signal_value_t>(index));
    packets = packets.subspan(count);
  }
}

} // namespace hrx::runtime
