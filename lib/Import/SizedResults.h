// The results of a branch, a lookup or a loop, where one may be the size of a vector among them.
#pragma once

#include "Parser.h"

namespace hrx {

class SizedResults {
public:
  /// `read` parses the types.
  SizedResults(Parser &p, function_ref<LoomTypes()> read);

  /// As written, so a size may still be the name of a result.
  LoomTypes types;

  bool hasOpenSizes() const;
  /// Checks one of the lists of values that the op may give.
  void check(ArrayRef<Operand> values) const;
  /// Checks that an iteration's `values` have the sizes of those that the loop starts from.
  void demandSameSizes(ArrayRef<Operand> values, ArrayRef<Operand> first) const;
  /// `values`, with each that is a vector's size replaced by the one that the loop starts from.
  SmallVector<Value> withFirstSizes(ValueRange values, ArrayRef<Operand> first) const;
  /// The op's results, with their sizes looked up among `values`.
  Operands finish(ValueRange values) const;

private:
  Parser &p;
};

} // namespace hrx
