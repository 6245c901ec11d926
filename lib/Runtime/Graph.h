// Recorded commands, sorted into the fewest levels of mutually independent work.
#pragma once

#include "Command.h"

namespace hrx::runtime {

/// Not thread-safe.
class Graph {
public:
  void add(Dispatch dispatch) {
    levelFor(usesOf(dispatch)).dispatches.push_back(std::move(dispatch));
  }
  void add(Copy copy) { levelFor(usesOf(copy)).copies.push_back(std::move(copy)); }
  void add(Fill fill) { levelFor(usesOf(fill)).fills.push_back(std::move(fill)); }
  /// Orders each after earlier commands, but not after the others.
  void addTogether(std::vector<Dispatch> dispatches);

  size_t levelCount() const { return levels.size(); }

  /// Made once, and again after the graph has grown.
  const Replay &plan(const std::shared_ptr<Gpu> &gpu) {
    return currentPlan ? currentPlan : currentPlan = makePlan(gpu);
  }

private:
  struct Level {
    bool hasTransfers() const { return !copies.empty() || !fills.empty(); }

    std::vector<Dispatch> dispatches;
    std::vector<Copy> copies;
    std::vector<Fill> fills;
  };

  WorkId firstFreeLevel(std::span<const Use> uses) const;
  Level &occupy(WorkId level, std::span<const Use> uses);
  Level &levelFor(std::span<const Use> uses) { return occupy(firstFreeLevel(uses), uses); }
  Replay makePlan(const std::shared_ptr<Gpu> &gpu) const;
  static std::shared_ptr<Batch> makeBatch(const std::shared_ptr<Gpu> &gpu,
                                          std::span<const Level> levels);

  std::vector<Level> levels;
  /// Its ids are levels, counted from 1.
  HazardMap hazards;
  Replay currentPlan;
};

} // namespace hrx::runtime
