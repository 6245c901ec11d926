// Which earlier work a read or a write of some bytes has to wait for.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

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

  /// One for each interval, which writes if the interval has a writer.
  std::vector<Use> uses() const;
  size_t size() const { return intervals.size(); }

private:
  struct Interval {
    std::span<const WorkId> readers() const { return {readerSlots.data(), readerCount}; }
    void appendConflicts(bool writes, WorkId except, std::vector<WorkId> &conflicts) const;
    void addReader(WorkId work, std::vector<WorkId> &displaced);

    uint64_t begin = 0;
    WorkId writer = 0;
    size_t readerCount = 0;
    /// Ascending.
    std::array<WorkId, maxReaders> readerSlots{};
  };
  /// Keyed by the end, so that `upper_bound` finds the first overlap.
  using Map = std::map<uint64_t, Interval>;

  Map::iterator insertBefore(Map::iterator next, uint64_t end, const Interval &interval);
  Map::iterator split(Map::iterator interval, uint64_t at);
  void absorbPrevious(Map::iterator interval);

  Map intervals;
  std::vector<Map::node_type> spareNodes;
};

/// The bytes that a group of commands reads and writes, without who does which.
class Footprint {
public:
  void add(std::span<const Use> added);
  bool conflictsWith(std::span<const Use> others) const;
  std::vector<Use> uses() const { return map.uses(); }

private:
  HazardMap map;
};

} // namespace hrx::runtime
