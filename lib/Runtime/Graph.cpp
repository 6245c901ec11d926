#include "Graph.h"

#include <algorithm>
#include <map>

namespace hrx::runtime {

/// One level past the last that conflicts, which makes the count that of the longest chain.
WorkId Graph::firstFreeLevel(std::span<const Use> uses) const {
  std::vector<WorkId> conflicts{0};
  for (Use use : uses)
    hazards.findConflicts(use, conflicts);
  return std::ranges::max(conflicts) + 1;
}

Level &Graph::occupy(WorkId level, std::span<const Use> uses) {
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

} // namespace hrx::runtime
