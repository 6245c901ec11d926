#include "Hsa/Ordering.h"

namespace hrx::sim {

void Knowledge::advanceTo(uint64_t newer) {
  if (newer <= newest)
    return;
  for (auto &fact : facts)
    fact <<= newer - newest;
  newest = newer;
}

void Knowledge::merge(const Knowledge &other) {
  advanceTo(other.newest);
  for (size_t fact = 0; fact < Count; ++fact)
    facts[fact] |= other.facts[fact] << (newest - other.newest);
}

void Knowledge::acquire(hsa_fence_scope_t scope) {
  if (scope >= HSA_FENCE_SCOPE_AGENT)
    facts[AcquiredFromAgent] |= facts[ReleasedToAgent];
  if (scope >= HSA_FENCE_SCOPE_SYSTEM)
    facts[AcquiredFromSystem] |= facts[ReleasedToSystem];
}

void Knowledge::release(hsa_fence_scope_t scope) {
  if (scope >= HSA_FENCE_SCOPE_AGENT)
    facts[ReleasedToAgent] |= facts[Finished];
  if (scope >= HSA_FENCE_SCOPE_SYSTEM)
    facts[ReleasedToSystem] |= facts[Finished];
}

std::optional<std::string> History::add(FinishedWork work, Knowledge &known,
                                        const AddressSpace &memory) {
  constexpr const char *verbs[] = {"reads", "writes", "atomically updates"};
  known.advanceTo(count);
  std::optional<std::string> conflict;
  for (size_t age = 0; age < recent.size() && !conflict; ++age) {
    const FinishedWork &earlier = recent[age];
    bool isOrdered = known.facts[Knowledge::Finished][age];
    bool isVisible = known.facts[work.isTransfer      ? Knowledge::ReleasedToSystem
                                 : earlier.isTransfer ? Knowledge::AcquiredFromSystem
                                                      : Knowledge::AcquiredFromAgent][age];
    for (Use first : allUses) {
      for (Use second : allUses) {
        bool commute = first == second && first != Use::Write;
        if (conflict || commute || (first == Use::Read ? isOrdered : isVisible))
          continue;
        if (auto bytes = earlier.footprint.overlap(first, work.footprint, second))
          conflict = "conflicting accesses to " + std::to_string(bytes->end - bytes->begin) +
                     " bytes at " + memory.describe(bytes->begin) + ": " + earlier.description +
                     " " + verbs[static_cast<size_t>(first)] + " them and " + work.description +
                     " " + verbs[static_cast<size_t>(second)] + " them, " +
                     (isOrdered ? "in order but with no release and acquire of sufficient scope"
                                : "and nothing orders the two");
      }
    }
  }

  known.advanceTo(++count);
  known.facts[Knowledge::Finished].set(0);
  known.facts[Knowledge::ReleasedToSystem].set(0, work.isTransfer);
  recent.push_front(std::move(work));
  if (recent.size() > historyLength)
    recent.pop_back();
  return conflict;
}

} // namespace hrx::sim
