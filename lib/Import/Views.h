// A position in a view, as the ops that access memory write it.
#pragma once

#include "Shapes.h"

namespace hrx {

class Place {
public:
  /// value indices
  explicit Place(Parser &p) : Place(p, p.accessedOperand()) {}
  Place(Parser &p, const Operand &view, SmallVector<Value> position);

  /// Reads `[` value `]`: for each lane, a signed number of elements along the last axis.
  void parseLaneOffsets();

  /// A `loom.element`.
  Value address() const;
  /// Null if there are none.
  Value offsets() const { return laneOffsets ? laneOffsets->value : Value(); }

  LoomType elementType() const { return LoomType::scalar(view.type.element); }
  /// Checks that `type` is this view's element or, for a `vector.` op, a vector that fits it.
  void demandAccessed(const LoomType &type) const;
  unsigned alignment() const;

  Operand view;
  SmallVector<Value> indices;
  SmallVector<Value> extents;
  /// In elements.
  SmallVector<Value> strides;
  std::optional<Operand> laneOffsets;

private:
  Place(Parser &p, const Operand &view) : Place(p, view, p.indices()) {}

  Parser &p;
};

/// value `[` value `]`: a buffer and a number of bytes.
Value parseByteAddress(Parser &p);

/// `align` `(` integer `)`
int64_t parseAlignment(Parser &p);
int64_t checkAlignment(Parser &p, const Token &token, int64_t alignment);

/// data ::= [alignment] (`bytes` | `utf8`) `(` string `)`
Global parseData(Parser &p);

/// The keys of the cache hints that any access may carry, after an op's `own`.
SmallVector<StringRef> withCacheHints(ArrayRef<StringRef> own = {});
DictionaryAttr cacheHintsOf(const Dictionary &options);

} // namespace hrx
