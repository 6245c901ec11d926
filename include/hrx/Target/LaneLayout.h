// Where the lanes of a wave keep the elements of a matrix.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace hrx {

/// Each bit of an element's row and column is a bit of its lane's number, or of its own number in
/// that lane. Lanes that differ only in bits that neither axis takes hold copies.
struct LaneLayout {
  enum Bit : uint8_t { L0, L1, L2, L3, L4, L5, E0, E1, E2, E3, E4, E5 };

  class Axis {
  public:
    /// Lowest first, so `{L4, E0, E1}` puts element e of lane l at 2e + l / 16 % 2.
    constexpr Axis(std::initializer_list<Bit> bits) : count(bits.size()) {
      std::ranges::copy(bits, storage.begin());
    }

    llvm::ArrayRef<Bit> bits() const { return {storage.data(), count}; }
    int64_t size() const { return int64_t(1) << count; }
    int64_t position(int64_t lane, int64_t element) const;
    /// The same for all lanes.
    bool ignoresLane() const;
    /// Whether the position is the lane's number, modulo `size`.
    bool followsLane() const;
    bool operator==(const Axis &) const = default;

  private:
    std::array<Bit, 8> storage{};
    size_t count;
  };

  Axis rows;
  Axis columns;
  /// Lanes of the payload from one element to the next. Those between are unused.
  int64_t spacing = 1;

  /// In each lane.
  int64_t elements() const;
  /// How many elements, from each multiple of this number on, lie at equal steps in the matrix.
  int64_t runLength() const;
  constexpr LaneLayout transposed() const { return {columns, rows, spacing}; }
  bool operator==(const LaneLayout &) const = default;
};

} // namespace hrx
