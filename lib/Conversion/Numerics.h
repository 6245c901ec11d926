// The subjects of the `loom-lower-numerics` pass. Each gives the value that replaces an op.
#pragma once

#include "KernelLowering.h"

namespace hrx {

class LaneByLane;

/// Null for an op that upstream's patterns lower as we want.
Value lowerMaths(Emitter &b, InstructionSet &instructions, Operation *op, LaneByLane &lanes);

Value lowerFloat8(Emitter &b, loom::Float8ExtendOp op);
Value lowerFloat8(Emitter &b, loom::Float8NarrowOp op);

/// Expands the ops that apply an encoding into arithmetic, which the rest of the pass lowers.
LogicalResult lowerSchemas(loom::KernelOp kernel);

} // namespace hrx
