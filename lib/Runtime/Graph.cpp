#include "Graph.h"

#include <algorithm>
#include <functional>
#include <map>

namespace hrx::runtime {

/// One level past the last that conflicts, which makes the count that of the longest chain.
WorkId Graph::firstFreeLevel(std::span<const Use> uses) const {
  std::vector<WorkId> conflicts{0};
  for (Use use : uses)
    hazards.findConflicts(use, conflicts);
  return std::ranges::max(conflicts) + 1;
}

Graph::Level &Graph::occupy(WorkId level, std::span<const Use> uses) {
  currentPlan.reset();
  // A full reader list drops its lowest level. Only the highest matters, so that costs no edge.
  std::vector<WorkId> ignored;
  for (Use use : uses)
    hazards.record(use, level, ignored);
  levels.resize(std::max<size_t>(levels.size(), level));
  return levels[level - 1];
}

void Graph::addTogether(std::vector<Dispatch> dispatches) {
  // Lowest first, so that the writer that the map keeps for some bytes is the last to finish.
  std::multimap<WorkId, Dispatch *> byLevel;
  for (Dispatch &dispatch : dispatches)
    byLevel.emplace(firstFreeLevel(dispatch.uses), &dispatch);
  for (auto [level, dispatch] : byLevel)
    occupy(level, dispatch->uses).dispatches.push_back(std::move(*dispatch));
}

std::shared_ptr<Batch> Graph::makeBatch(const std::shared_ptr<Gpu> &gpu,
                                        std::span<const Level> levels) {
  uint64_t kernargBytes = kernargAlignment;
  for (const Level &level : levels)
    for (const Dispatch &dispatch : level.dispatches)
      kernargBytes += alignKernargs(dispatch.kernargs.size());
  // Written once, so replays that overlap can share it.
  auto kernargs = std::make_shared<Allocation>(gpu, Pool::Kernarg, kernargBytes);
  std::byte *nextKernargs = kernargs->data;

  auto batch = std::make_shared<Batch>();
  batch->owners.emplace_back(kernargs);
  for (const Level &level : levels) {
    uint16_t barrier = batch->levels > 0 ? barrierBit : 0;
    for (const Dispatch &dispatch : level.dispatches) {
      Packet &packet = batch->packets.emplace_back(dispatch.packet);
      packet.header |= std::exchange(barrier, 0);
      packet.kernarg_address = nextKernargs;
      std::ranges::copy(dispatch.kernargs, nextKernargs);
      nextKernargs += alignKernargs(dispatch.kernargs.size());
      batch->footprint.add(dispatch.uses);
      batch->owners.insert(batch->owners.end(), dispatch.owners.begin(), dispatch.owners.end());
    }
    if (batch->levels++ == 0)
      batch->firstLevelUses = batch->footprint.uses();
  }
  batch->packets.emplace_back(barrierPacket()).header |= barrierBit;
  batch->uses = batch->footprint.uses();
  return batch;
}

Replay Graph::makePlan(const std::shared_ptr<Gpu> &gpu) const {
  auto made = std::make_shared<Plan>();
  for (auto first = levels.begin(); first != levels.end();) {
    made->steps.insert(made->steps.end(), first->copies.begin(), first->copies.end());
    made->steps.insert(made->steps.end(), first->fills.begin(), first->fills.end());
    auto end = std::find_if(first + 1, levels.end(), std::mem_fn(&Level::hasTransfers));
    if (first->dispatches.empty())
      ++first;
    if (first != end)
      made->steps.emplace_back(makeBatch(gpu, {first, end}));
    first = end;
  }
  made->uses = hazards.uses();
  return made;
}

} // namespace hrx::runtime
