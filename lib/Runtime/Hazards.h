// Which earlier work a read or a write of some bytes has to wait for.
#pragma once

#include "IntervalList.h"

namespace hrx::runtime {

/// Names a piece of work. Zero is none.
using WorkId = uint64_t;

/// A read or a write of the addresses [begin, end).
struct Use {
  uint64_t begin;
  uint64_t end;
  bool writes;
};

/// Disjoint byte intervals, each with its last writer and the readers since. Live allocations never
/// share an address, so one map serves them all. It allocates only when it reaches a new peak size.
class HazardMap {
public:
  static constexpr size_t maxReaders = 16;

  /// Appends the work that `use` conflicts with, perhaps with repeats.
  void findConflicts(Use use, std::vector<WorkId> &conflicts) const;
  bool hasConflict(Use use) const;

  /// Appends what `work` must wait for: its conflicts, but never itself. A full reader list hands
  /// over its lowest id as well, so that waiting for `work` later covers that reader too.
  void record(Use use, WorkId work, std::vector<WorkId> &dependencies);

  /// Drops the ids up to `finished` from the intervals that `use` overlaps.
  void forget(Use use, WorkId finished);

  /// Returns a use for each interval. It is a write if the interval has a writer.
  std::vector<Use> uses() const;
  size_t size() const { return intervals.size(); }

private:
  struct Interval {
    uint64_t begin = 0;
    uint64_t end = 0;
    WorkId writer = 0;
    uint32_t readerCount = 0;
    /// An index into `readerLists`, valid if there are readers. No two intervals share a list.
    uint32_t readerList = 0;
  };
  using Position = IntervalList<Interval>::Position;

  /// Returns them in ascending order.
  std::span<const WorkId> readersOf(const Interval &interval) const;
  void addReader(Interval &interval, WorkId work, std::vector<WorkId> &displaced);
  void dropReaders(Interval &interval, size_t lowest);
  void appendConflicts(const Interval &interval, bool writes, WorkId except,
                       std::vector<WorkId> &conflicts) const;

  bool overlaps(Position at, Use use) const;
  Position split(Position at, uint64_t address);
  Position absorbPrevious(Position at);

  IntervalList<Interval> intervals;
  Recycler<std::array<WorkId, maxReaders>> readerLists;
};

/// The bytes that a group of commands reads and writes, taken together.
class Footprint {
public:
  void add(std::span<const Use> added);
  bool conflictsWith(std::span<const Use> others) const;
  std::vector<Use> uses() const { return map.uses(); }

private:
  HazardMap map;
};

} // namespace hrx::runtime
