#include "Graph.h"

#include <algorithm>
#include <map>

namespace hrx::runtime {

/// The level after the last one that conflicts. This gives the graph as many levels as its longest
/// chain of conflicts has commands.
WorkId Graph::firstFreeLevel(std::span<const Use> uses) const {
  std::vector<WorkId> conflicts{0};
  for (Use use : uses)
    hazards.findConflicts(use, conflicts);
  return std::ranges::max(conflicts) + 1;
}

Level &Graph::occupy(WorkId level, std::span<const Use> uses) {
  currentPlan.reset();
  // A full reader list drops its lowest level. That is harmless, as only the highest one matters.
  std::vector<WorkId> ignored;
  for (Use use : uses)
    hazards.record(use, level, ignored);
  levels.resize(std::max<size_t>(levels.size(), level));
  return levels[level - 1];
}

void Graph::addTogether(std::vector<Dispatch> dispatches) {
  // The map keeps only the last writer of a byte. Record the lowest levels first, so that it keeps
  // the writer that finishes last.
  std::multimap<WorkId, Dispatch *> byLevel;
  for (Dispatch &dispatch : dispatches)
    byLevel.emplace(firstFreeLevel(dispatch.uses), &dispatch);
  for (auto [level, dispatch] : byLevel)
    occupy(level, dispatch->uses).dispatches.push_back(std::move(*dispatch));
}

} // namespace hrx::runtime
