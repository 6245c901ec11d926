// The results of a branch, a lookup or a loop, where one may be the size of a vector among them.
#pragma once

#include "Parser.h"

namespace hrx {

/// The op gives one of several alternatives. Where their sizes differ, it carries each vector in
/// the lanes of the longest, and the result is cut to size afterwards.
class SizedResults {
public:
  /// `read` parses the types.
  SizedResults(Parser &p, function_ref<LoomTypes()> read);

  /// As written, so a size may still be the name of a result.
  LoomTypes types;

  bool hasOpenSizes() const;
  /// Learns of an alternative, which has been checked against `types`.
  void note(ArrayRef<Operand> values);
  /// Whether all the alternatives so far have the same sizes.
  bool sizesAgree() const;

  /// The types that can hold every alternative so far.
  SmallVector<Type> carriers() const;
  /// An alternative's values, in those types.
  SmallVector<Value> widen(Emitter &b, ValueRange values) const;
  /// Replaces each size that the alternatives agree on with its constant.
  void pinSizes(MutableArrayRef<Operand> values) const;
  /// The op's results, from those in the `carriers`.
  Operands finish(ValueRange carried) const;

private:
  Parser &p;
  /// For each result, the most lanes that it has had.
  SmallVector<int64_t, 2> lanes;
  /// By the position of a result that is a size. Null where the alternatives differ.
  llvm::SmallDenseMap<size_t, Value> sizes;
};

} // namespace hrx
