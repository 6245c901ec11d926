#include "Hazards.h"

#include <algorithm>

namespace hrx::runtime {

std::span<const WorkId> HazardMap::readersOf(const Interval &interval) const {
  return {interval.readerCount ? readerLists[interval.readerList].data() : nullptr,
          interval.readerCount};
}

void HazardMap::addReader(Interval &interval, WorkId work, std::vector<WorkId> &displaced) {
  if (work == interval.writer || std::ranges::binary_search(readersOf(interval), work))
    return;
  if (interval.readerCount == maxReaders) {
    displaced.push_back(readersOf(interval).front());
    dropReaders(interval, 1);
  }
  if (interval.readerCount == 0)
    interval.readerList = readerLists.take();
  auto &readers = readerLists[interval.readerList];
  size_t slot = interval.readerCount++;
  for (; slot > 0 && readers[slot - 1] > work; --slot)
    readers[slot] = readers[slot - 1];
  readers[slot] = work;
}

void HazardMap::dropReaders(Interval &interval, size_t lowest) {
  if (lowest == 0)
    return;
  WorkId *readers = readerLists[interval.readerList].data();
  std::shift_left(readers, readers + interval.readerCount, lowest);
  interval.readerCount -= lowest;
  if (interval.readerCount == 0)
    readerLists.giveBack(interval.readerList);
}

void HazardMap::appendConflicts(const Interval &interval, bool writes, WorkId except,
                                std::vector<WorkId> &conflicts) const {
  if (interval.writer != 0 && interval.writer != except)
    conflicts.push_back(interval.writer);
  if (writes)
    std::ranges::remove_copy(readersOf(interval), std::back_inserter(conflicts), except);
}

/// The interval at the position must end after `use` begins.
bool HazardMap::overlaps(Position at, Use use) const {
  return use.begin < use.end && at != intervals.end() && intervals[at].begin < use.end;
}

/// Returns the lower part.
HazardMap::Position HazardMap::split(Position at, uint64_t address) {
  Interval lower = intervals[at];
  lower.end = intervals[at].begin = address;
  if (lower.readerCount != 0) {
    lower.readerList = readerLists.take();
    readerLists[lower.readerList] = readerLists[intervals[at].readerList];
  }
  return intervals.insert(at, lower);
}

/// Merges the interval with the one before if they touch and agree. Returns its new position.
HazardMap::Position HazardMap::absorbPrevious(Position at) {
  if (at == intervals.begin() || at == intervals.end())
    return at;
  Position previous = intervals.previous(at);
  Interval &lower = intervals[previous];
  Interval &upper = intervals[at];
  if (lower.end != upper.begin || lower.writer != upper.writer ||
      !std::ranges::equal(readersOf(lower), readersOf(upper)))
    return at;
  upper.begin = lower.begin;
  dropReaders(lower, lower.readerCount);
  return intervals.erase(previous);
}

void HazardMap::findConflicts(Use use, std::vector<WorkId> &conflicts) const {
  for (Position at = intervals.firstEndingAfter(use.begin); overlaps(at, use);
       at = intervals.next(at))
    appendConflicts(intervals[at], use.writes, 0, conflicts);
}

bool HazardMap::hasConflict(Use use) const {
  for (Position at = intervals.firstEndingAfter(use.begin); overlaps(at, use);
       at = intervals.next(at))
    if (use.writes || intervals[at].writer != 0)
      return true;
  return false;
}

void HazardMap::record(Use use, WorkId work, std::vector<WorkId> &dependencies) {
  Position at = intervals.firstEndingAfter(use.begin);
  if (overlaps(at, use) && intervals[at].begin < use.begin)
    at = intervals.next(split(at, use.begin));
  for (uint64_t done = use.begin; done < use.end; at = intervals.next(absorbPrevious(at))) {
    uint64_t gapEnd = overlaps(at, use) ? intervals[at].begin : use.end;
    if (done < gapEnd)
      at = intervals.insert(at, {.begin = done, .end = gapEnd});
    else if (intervals[at].end > use.end)
      at = split(at, use.end);

    Interval &interval = intervals[at];
    appendConflicts(interval, use.writes, work, dependencies);
    if (use.writes) {
      interval.writer = work;
      dropReaders(interval, interval.readerCount);
    } else {
      addReader(interval, work, dependencies);
    }
    done = interval.end;
  }
  absorbPrevious(at);
}

void HazardMap::forget(Use use, WorkId finished) {
  Position at = intervals.firstEndingAfter(use.begin);
  while (overlaps(at, use)) {
    Interval &interval = intervals[at];
    if (interval.writer <= finished)
      interval.writer = 0;
    std::span<const WorkId> readers = readersOf(interval);
    dropReaders(interval, std::ranges::upper_bound(readers, finished) - readers.begin());
    bool isIdle = interval.writer == 0 && interval.readerCount == 0;
    at = isIdle ? intervals.erase(at) : intervals.next(absorbPrevious(at));
  }
  absorbPrevious(at);
}

std::vector<Use> HazardMap::uses() const {
  std::vector<Use> all;
  all.reserve(intervals.size());
  for (Position at = intervals.begin(); at != intervals.end(); at = intervals.next(at))
    all.push_back({intervals[at].begin, intervals[at].end, intervals[at].writer != 0});
  return all;
}

void Footprint::add(std::span<const Use> added) {
  // All uses get the same id, so neighbouring intervals merge and no dependency arises.
  std::vector<WorkId> none;
  for (Use use : added)
    map.record(use, 1, none);
}

bool Footprint::conflictsWith(std::span<const Use> others) const {
  return std::ranges::any_of(others, [&](Use use) { return map.hasConflict(use); });
}

} // namespace hrx::runtime
