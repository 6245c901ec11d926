// A position in a view, as the ops that access memory write it.
#pragma once

#include "Shapes.h"

namespace hrx {

class Place {
public:
  /// value indices
  explicit Place(Parser &p);

  /// Reads `[` value `]`: for each lane, a signed number of elements along the last axis.
  void parseLaneOffsets();

  /// The address of the element `offsets` further along the last axes.
  Value address(ArrayRef<Value> offsets = {}) const;
  /// The address of each lane of a vector, built when it is asked for.
  Value laneAddress(const LoomType &vector, int64_t lane) const;

  LoomType elementType() const { return LoomType::scalar(view.type.element); }
  /// Checks that `type` is this view's element or, for a `vector.` op, a vector that fits it.
  void demandAccessed(const LoomType &type) const;
  unsigned alignment() const;

  Operand view;
  SmallVector<Value> indices;
  /// In elements.
  SmallVector<Value> strides;
  std::optional<Operand> laneOffsets;

private:
  Parser &p;
  SmallVector<Value> extents;
};

/// The keys of the cache hints that any access may carry, after an op's `own`.
SmallVector<StringRef> withCacheHints(ArrayRef<StringRef> own = {});

} // namespace hrx
