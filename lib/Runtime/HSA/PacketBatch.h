// A graph's dispatches as finished packets.
#pragma once

#include "Queue.h"

namespace hrx::runtime::hsa {

struct PacketBatch : Batch {
  /// The last is a barrier packet with the barrier bit. So its signal tells that the whole batch
  /// has finished, and nothing later on the queue overlaps the batch.
  std::vector<Packet> packets;
  size_t levels = 1;
  std::vector<Use> uses;
  /// Only these can race with earlier packets, as later levels start with the barrier bit.
  std::vector<Use> firstLevelUses;
  bool hasRun = false;
};

/// The copy engine's work does not run on the queue, so each level with such a copy ends a batch.
std::vector<Step> cutIntoBatches(Agent &agent, std::span<const Level> levels, size_t maxPackets);

} // namespace hrx::runtime::hsa
