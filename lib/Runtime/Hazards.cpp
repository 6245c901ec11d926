#include "Hazards.h"

#include <algorithm>

namespace hrx::runtime {

void HazardMap::Interval::appendConflicts(bool writes, WorkId except,
                                          std::vector<WorkId> &conflicts) const {
  if (writer != 0 && writer != except)
    conflicts.push_back(writer);
  if (writes)
    std::ranges::remove_copy(readers(), std::back_inserter(conflicts), except);
}

void HazardMap::Interval::addReader(WorkId work, std::vector<WorkId> &displaced) {
  if (work == writer || std::ranges::binary_search(readers(), work))
    return;
  if (readerCount == maxReaders) {
    displaced.push_back(readerSlots.front());
    std::shift_left(readerSlots.begin(), readerSlots.end(), 1);
    --readerCount;
  }
  size_t slot = readerCount++;
  for (; slot > 0 && readerSlots[slot - 1] > work; --slot)
    readerSlots[slot] = readerSlots[slot - 1];
  readerSlots[slot] = work;
}

HazardMap::Map::iterator HazardMap::insertBefore(Map::iterator next, uint64_t end,
                                                 const Interval &interval) {
  if (spareNodes.empty())
    return intervals.emplace_hint(next, end, interval);
  Map::node_type node = std::move(spareNodes.back());
  spareNodes.pop_back();
  node.key() = end;
  node.mapped() = interval;
  return intervals.insert(next, std::move(node));
}

/// Returns the lower part; `interval` becomes the upper.
HazardMap::Map::iterator HazardMap::split(Map::iterator interval, uint64_t at) {
  auto lower = insertBefore(interval, at, interval->second);
  interval->second.begin = at;
  return lower;
}

void HazardMap::absorbPrevious(Map::iterator interval) {
  if (interval == intervals.begin() || interval == intervals.end())
    return;
  auto previous = std::prev(interval);
  Interval &upper = interval->second;
  if (previous->first != upper.begin || previous->second.writer != upper.writer ||
      !std::ranges::equal(previous->second.readers(), upper.readers()))
    return;
  upper.begin = previous->second.begin;
  spareNodes.push_back(intervals.extract(previous));
}

void HazardMap::findConflicts(Use use, std::vector<WorkId> &conflicts) const {
  if (use.begin == use.end)
    return;
  for (auto at = intervals.upper_bound(use.begin);
       at != intervals.end() && at->second.begin < use.end; ++at)
    at->second.appendConflicts(use.writes, 0, conflicts);
}

bool HazardMap::hasConflict(Use use) const {
  if (use.begin == use.end)
    return false;
  for (auto at = intervals.upper_bound(use.begin);
       at != intervals.end() && at->second.begin < use.end; ++at)
    if (use.writes || at->second.writer != 0)
      return true;
  return false;
}

void HazardMap::record(Use use, WorkId work, std::vector<WorkId> &dependencies) {
  if (use.begin == use.end)
    return;
  auto at = intervals.upper_bound(use.begin);
  if (at != intervals.end() && at->second.begin < use.begin)
    split(at, use.begin);
  for (uint64_t position = use.begin; position < use.end; position = at++->first) {
    uint64_t gapEnd = at == intervals.end() ? use.end : std::min(at->second.begin, use.end);
    if (position < gapEnd)
      at = insertBefore(at, gapEnd, {.begin = position});
    else if (at->first > use.end)
      at = split(at, use.end);

    Interval &interval = at->second;
    interval.appendConflicts(use.writes, work, dependencies);
    if (use.writes) {
      interval.writer = work;
      interval.readerCount = 0;
    } else {
      interval.addReader(work, dependencies);
    }
    absorbPrevious(at);
  }
  absorbPrevious(at);
}

void HazardMap::forget(Use use, WorkId finished) {
  auto at = intervals.upper_bound(use.begin);
  while (at != intervals.end() && at->second.begin < use.end) {
    Interval &interval = at->second;
    if (interval.writer <= finished)
      interval.writer = 0;
    WorkId *readers = interval.readerSlots.data();
    interval.readerCount = std::remove_if(readers, readers + interval.readerCount,
                                          [&](WorkId reader) { return reader <= finished; }) -
                           readers;
    if (interval.writer == 0 && interval.readerCount == 0)
      spareNodes.push_back(intervals.extract(at++));
    else
      absorbPrevious(at++);
  }
  absorbPrevious(at);
}

std::vector<Use> HazardMap::uses() const {
  std::vector<Use> all;
  all.reserve(intervals.size());
  for (const auto &[end, interval] : intervals)
    all.push_back({interval.begin, end, interval.writer != 0});
  return all;
}

void Footprint::add(std::span<const Use> added) {
  // Under one id, neighbours merge and nothing depends on anything.
  std::vector<WorkId> none;
  for (Use use : added)
    map.record(use, 1, none);
}

bool Footprint::conflictsWith(std::span<const Use> others) const {
  return std::ranges::any_of(others, [&](Use use) { return map.hasConflict(use); });
}

} // namespace hrx::runtime
