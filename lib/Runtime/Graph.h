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
  /// It must suit the copy engine.
  void add(Copy copy) { levelFor(usesOf(copy)).copies.push_back(std::move(copy)); }
  /// Orders each after earlier commands, but not after the others.
  void addTogether(std::vector<Dispatch> dispatches);

  size_t levelCount() const { return levels.size(); }

  /// Made once, and again after the graph has grown.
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
  /// Its ids are levels, counted from 1.
  HazardMap hazards;
  Replay currentPlan;
};

} // namespace hrx::runtime
