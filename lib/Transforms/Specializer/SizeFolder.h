// Works out a vector's size that the facts do not give. The specialiser leaves ops on vectors and
// maths functions to LLVM, but a size that passes through one is needed sooner.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

class SizeFolder {
public:
  /// Folds the ops that compute `size`, and changes none of them.
  std::optional<int64_t> fold(Value size);

  void forget() { constants.clear(); }

private:
  Attribute foldOp(Operation *op, ArrayRef<Attribute> operands) const;

  DenseMap<Value, Attribute> constants;
};

} // namespace hrx
