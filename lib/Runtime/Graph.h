// Recorded commands, sorted into the fewest levels of mutually independent work.
#pragma once

#include "Gpu.h"

namespace hrx::runtime {

/// Not thread-safe.
class Graph {
public:
  void add(Dispatch dispatch) {
    levelFor(usesOf(dispatch)).dispatches.push_back(std::move(dispatch));
  }
  /// The copy must suit the copy engine.
  void add(Copy copy) { levelFor(usesOf(copy)).copies.push_back(std::move(copy)); }
  /// Orders each dispatch after the commands that are already in the graph, but not after the
  /// others in the list.
  void addTogether(std::vector<Dispatch> dispatches);

  size_t levelCount() const { return levels.size(); }

  /// The plan is kept until the graph grows.
  const Replay &plan(Executor &executor) {
    if (!currentPlan)
      currentPlan = std::make_shared<Plan>(executor.prepare(levels), hazards.uses());
    return currentPlan;
  }

private:
  WorkId firstFreeLevel(std::span<const Use> uses) const;
  Level &occupy(WorkId level, std::span<const Use> uses);
  Level &levelFor(std::span<const Use> uses) { return occupy(firstFreeLevel(uses), uses); }

  std::vector<Level> levels;
  /// Here a `WorkId` is the number of a level, counted from 1.
  HazardMap hazards;
  Replay currentPlan;
};

} // namespace hrx::runtime
