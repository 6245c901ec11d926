// How the specialiser gives sizes to the vectors that were imported as tensors.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

inline bool isLate(Type type) { return isa<TensorType>(type); }

inline bool hasLateResults(Operation *op) { return llvm::any_of(op->getResultTypes(), isLate); }

/// Sets the types of the late results of `copy`, whose operands have their sizes already.
/// `mapping` takes the values around `original` to their copies.
void sizeResults(Operation *original, Operation *copy, const IRMapping &mapping);

/// Gives each late one of `values` the type of its source. The lists are matched from their ends,
/// since a loop's counter and a condition come first.
void sizeLike(ValueRange values, ValueRange sources);

/// Reports a size that no vector can have.
LogicalResult checkSize(Location location, int64_t size);

/// `sizes` are the constants for its message.
void reportUnmet(loom::DemandOp demand, Location location, ValueRange sizes);

/// `sizes` are constants, one for each dynamic extent of a vector.
loom::SignatureType withSizes(loom::SignatureType signature, ValueRange sizes);

} // namespace hrx
