#pragma once

#include "hrx/Dialect/Accessor.h"

namespace hrx {

/// Stores a vector of `shape` from `origin` on or, with nothing to store, loads one.
Value accessRows(const Accessor &accessor, loom::ElementOp origin, ArrayRef<int64_t> shape,
                 Type vector, Value stored = {});

} // namespace hrx
