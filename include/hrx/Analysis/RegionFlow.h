// How values enter, go round and leave branches and loops. Each answer takes constant time.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

/// The branch or loop that `op` is, or one of whose regions it ends. Null for any other op.
RegionBranchOpInterface controlFlowOf(Operation *op);

/// The block arguments, and then the results, that a branch or loop may hand the operand to. None
/// for an operand that steers it, such as a condition or a bound, or that belongs to another op.
SmallVector<Value> receiversOf(OpOperand &operand);

} // namespace hrx
