#include "Queue.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

namespace hrx::runtime::hsa {

Packet barrierPacket(std::span<const hsa_signal_t> awaited) {
  hsa_barrier_and_packet_t packet{
      .header =
          packetHeader(HSA_PACKET_TYPE_BARRIER_AND, HSA_FENCE_SCOPE_NONE, HSA_FENCE_SCOPE_NONE)};
  std::ranges::copy(awaited, packet.dep_signal);
  return std::bit_cast<Packet>(packet);
}

Packet gatePacket() {
  Packet packet = barrierPacket();
  packet.header = releasingToSystem(packet.header);
  return packet;
}

Queue::Queue(Agent &agent, uint32_t preferredSize) : agent(agent) {
  uint32_t size = std::clamp(preferredSize, agent.info<uint32_t>(HSA_AGENT_INFO_QUEUE_MIN_SIZE),
                             agent.info<uint32_t>(HSA_AGENT_INFO_QUEUE_MAX_SIZE));
  auto onError = [](hsa_status_t status, hsa_queue_t *, void *data) {
    Agent &agent = *static_cast<Agent *>(data);
    agent.fault.raise(agent.hsa.describe(status));
    agent.status.rings.openGates(agent.fault);
  };
  agent.hsa.check(agent.hsa.queue_create(agent.handle, size, HSA_QUEUE_TYPE_SINGLE, onError, &agent,
                                         UINT32_MAX, UINT32_MAX, &queue),
                  "create a queue");
}

Queue::~Queue() { agent.hsa.queue_destroy(queue); }

void Queue::waitForRoom(uint64_t endIndex) {
  while (endIndex - (readIndex = agent.hsa.queue_load_read_index_scacquire(queue)) > queue->size) {
    agent.fault.check();
    // HSA has nothing to sleep on for the read index.
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

/// The processor may take a packet as soon as its header is valid, so the header goes last.
static void publish(Packet &slot, const Packet &packet, uint16_t header,
                    const hsa_signal_t *completion) {
  uint32_t headerAndSetup = header | uint32_t{packet.setup} << 16;
  std::memcpy(reinterpret_cast<char *>(&slot) + sizeof headerAndSetup,
              reinterpret_cast<const char *>(&packet) + sizeof headerAndSetup,
              sizeof packet - sizeof headerAndSetup);
  if (completion)
    slot.completion_signal = *completion;
  __atomic_store_n(reinterpret_cast<uint32_t *>(&slot), headerAndSetup, __ATOMIC_RELEASE);
}

void Queue::submit(std::span<const Packet> packets, uint16_t firstHeader, hsa_signal_t completion) {
  auto *ring = static_cast<Packet *>(queue->base_address);
  uint64_t mask = queue->size - 1;
  if (written + packets.size() - readIndex > mask + 1)
    waitForRoom(written + packets.size());
  uint64_t index = agent.hsa.queue_add_write_index_relaxed(queue, packets.size());
  written = index + packets.size();
  if (packets.size() > 1) {
    publish(ring[index++ & mask], packets.front(), firstHeader, nullptr);
    for (const Packet &packet : packets.subspan(1, packets.size() - 2))
      publish(ring[index++ & mask], packet, packet.header, nullptr);
  }
  publish(ring[index & mask], packets.back(),
          packets.size() > 1 ? packets.back().header : firstHeader, &completion);
  agent.hsa.signal_store_screlease(queue->doorbell_signal, static_cast<hsa_signal_value_t>(index));
}

} // namespace hrx::runtime::hsa
