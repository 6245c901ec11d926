#include "PacketBatch.h"
#include "Executable.h"

namespace hrx::runtime::hsa {

namespace {
struct Placed {
  const Dispatch *dispatch;
  bool startsLevel;
};
} // namespace

static std::shared_ptr<Batch> makeBatch(Agent &agent, std::span<const Placed> dispatches) {
  std::vector<std::byte> kernargs;
  for (auto [dispatch, startsLevel] : dispatches) {
    kernargs.insert(kernargs.end(), dispatch->arguments.begin(), dispatch->arguments.end());
    kernargs.resize(alignKernargs(kernargs.size()));
  }
  // The block is written only once, so replays that overlap can share it.
  Region block = agent.kernargBlocks.take(kernargs.size());
  agent.storeKernargs(block.data(), kernargs);
  std::byte *nextKernargs = block.data();

  auto batch = std::make_shared<PacketBatch>();
  batch->owners.emplace_back(block.allocation);
  for (auto [dispatch, startsLevel] : dispatches) {
    Packet &packet = batch->packets.emplace_back(packetOf(*dispatch, nextKernargs));
    if (startsLevel && batch->packets.size() > 1) {
      packet.header |= barrierBit;
      if (batch->levels++ == 1)
        batch->firstLevelUses = batch->footprint.uses();
    }
    nextKernargs += alignKernargs(dispatch->arguments.size());
    batch->add(*dispatch);
  }
  batch->packets.emplace_back(barrierPacket()).header |= barrierBit;
  batch->uses = batch->footprint.uses();
  if (batch->levels == 1)
    batch->firstLevelUses = batch->uses;
  return batch;
}

std::vector<Step> cutIntoBatches(Agent &agent, std::span<const Level> levels, size_t maxPackets) {
  std::vector<Step> steps;
  std::vector<Placed> pending;
  auto endBatch = [&] {
    if (!pending.empty())
      steps.emplace_back(makeBatch(agent, pending));
    pending.clear();
  };
  for (const Level &level : levels) {
    if (!level.copies.empty())
      endBatch();
    steps.insert(steps.end(), level.copies.begin(), level.copies.end());
    for (const Dispatch &dispatch : level.dispatches) {
      if (pending.size() + 1 == maxPackets)
        endBatch();
      pending.push_back({&dispatch, &dispatch == level.dispatches.data()});
    }
  }
  endBatch();
  return steps;
}

} // namespace hrx::runtime::hsa
