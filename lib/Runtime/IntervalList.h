// A sorted sequence of disjoint intervals, in chunks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace hrx::runtime {

/// Items that are referred to by number and reused, so that memory is allocated only at a new peak.
template <typename Item> class Recycler {
public:
  /// May move the other items.
  uint32_t take() {
    if (spare.empty()) {
      items.emplace_back();
      spare.reserve(items.capacity());
      return items.size() - 1;
    }
    uint32_t number = spare.back();
    spare.pop_back();
    return number;
  }

  void giveBack(uint32_t number) { spare.push_back(number); }
  Item &operator[](uint32_t number) { return items[number]; }
  const Item &operator[](uint32_t number) const { return items[number]; }

private:
  std::vector<Item> items;
  std::vector<uint32_t> spare;
};

/// A B-tree of two levels. In a `std::map`, the cache misses and mispredicted branches of each
/// look-up make a dispatch's cost grow with the number of live ranges.
///
/// An interval's `end` must not change while it is in the list. Inserting and erasing invalidate
/// every position but the one that they return.
template <typename Interval> class IntervalList {
public:
  struct Position {
    bool operator==(const Position &) const = default;
    size_t chunk = 0;
    size_t index = 0;
  };

  size_t size() const { return count; }
  Position begin() const { return {}; }
  Position end() const { return {directory.size(), 0}; }

  Interval &operator[](Position at) { return chunks[directory[at.chunk].number][at.index]; }
  const Interval &operator[](Position at) const {
    return chunks[directory[at.chunk].number][at.index];
  }

  Position next(Position at) const { return normalized({at.chunk, at.index + 1}); }

  Position previous(Position at) const {
    return at.index > 0 ? Position{at.chunk, at.index - 1}
                        : Position{at.chunk - 1, directory[at.chunk - 1].count - size_t{1}};
  }

  Position firstEndingAfter(uint64_t address) const {
    size_t chunk = countEndingBy(directory.data(), directory.size(), address);
    if (chunk == directory.size())
      return end();
    return {chunk, countEndingBy(&(*this)[{chunk, 0}], directory[chunk].count, address)};
  }

  Position insert(Position at, Interval interval) {
    if (directory.empty()) {
      directory.push_back({.number = chunks.take()});
    } else if (at == end()) {
      at = {at.chunk - 1, directory.back().count};
    }
    if (directory[at.chunk].count == chunkSize) {
      splitChunk(at.chunk);
      if (at.index > chunkSize / 2)
        at = {at.chunk + 1, at.index - chunkSize / 2};
    }
    Interval *first = &(*this)[{at.chunk, 0}];
    uint32_t &used = directory[at.chunk].count;
    std::copy_backward(first + at.index, first + used, first + used + 1);
    first[at.index] = interval;
    directory[at.chunk].end = first[used++].end;
    ++count;
    return at;
  }

  /// Returns the position of the next interval.
  Position erase(Position at) {
    --count;
    ChunkEntry &entry = directory[at.chunk];
    if (--entry.count == 0) {
      chunks.giveBack(entry.number);
      directory.erase(directory.begin() + at.chunk);
      return at;
    }
    Interval *first = &(*this)[{at.chunk, 0}];
    std::copy(first + at.index + 1, first + entry.count + 1, first + at.index);
    entry.end = first[entry.count - 1].end;
    return normalized(at);
  }

private:
  static constexpr uint32_t chunkSize = 16;

  struct ChunkEntry {
    /// The end of the chunk's last interval.
    uint64_t end = 0;
    uint32_t number = 0;
    uint32_t count = 0;
  };

  /// A binary search without branches.
  static size_t countEndingBy(const auto *items, size_t size, uint64_t address) {
    size_t first = 0;
    for (; size > 1; size -= size / 2)
      first += size / 2 * __builtin_unpredictable(items[first + size / 2 - 1].end <= address);
    return first + (size == 1 && items[first].end <= address);
  }

  Position normalized(Position at) const {
    return at.index < directory[at.chunk].count ? at : Position{at.chunk + 1, 0};
  }

  void splitChunk(size_t chunk) {
    constexpr uint32_t half = chunkSize / 2;
    directory.insert(directory.begin() + chunk + 1, {directory[chunk].end, chunks.take(), half});
    std::copy_n(&(*this)[{chunk, half}], half, &(*this)[{chunk + 1, 0}]);
    directory[chunk].end = (*this)[{chunk, half - 1}].end;
    directory[chunk].count = half;
  }

  /// No chunk is empty.
  std::vector<ChunkEntry> directory;
  Recycler<std::array<Interval, chunkSize>> chunks;
  size_t count = 0;
};

} // namespace hrx::runtime
