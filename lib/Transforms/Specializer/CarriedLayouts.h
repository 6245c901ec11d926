// A layout that a branch yields or a loop carries is not known at compile time, so it travels as
// a vector: a stride for each possible axis, and then whether it is dense.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx {

/// That vector for an encoding; any other type as it is.
Type carriedType(Type type);

/// Changes the encodings among an op's operands and results to vectors. Fails on a schema.
LogicalResult packLayouts(Operation *op);

Value carriedStride(Emitter &b, Value packed, uint64_t axis, Value dense);

} // namespace hrx
