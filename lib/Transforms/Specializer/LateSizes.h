// Vectors that were imported as tensors, and get their sizes as they are copied.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

inline bool isLate(Type type) { return isa<TensorType>(type); }

inline bool hasLateResults(Operation *op) { return llvm::any_of(op->getResultTypes(), isLate); }

/// Whether `op` is copied as it is, but for the size of its result.
inline bool onlyLacksSize(Operation *op) {
  return hasLateResults(op) && op->getNumRegions() == 0 &&
         !isa<loom::CallOp, loom::ApplyOp, loom::CastOp, loom::UndefinedOp>(op);
}

/// Gives each late one of `values` the type of its source. The lists are matched from their ends,
/// since a loop's counter and a condition come first.
void sizeLike(ValueRange values, ValueRange sources);

} // namespace hrx
