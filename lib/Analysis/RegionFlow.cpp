#include "hrx/Analysis/RegionFlow.h"

namespace hrx {

RegionBranchOpInterface controlFlowOf(Operation *op) {
  return dyn_cast<RegionBranchOpInterface>(
      isa<RegionBranchTerminatorOpInterface>(op) ? op->getParentOp() : op);
}

SmallVector<Value> receiversOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  RegionBranchOpInterface control = controlFlowOf(op);
  if (!control)
    return {};
  RegionBranchPoint point =
      op == control ? RegionBranchPoint::parent() : cast<RegionBranchTerminatorOpInterface>(op);
  SmallVector<RegionSuccessor, 2> successors;
  control.getSuccessorRegions(point, successors);

  SmallVector<Value> receivers;
  for (bool leaves : {false, true})
    for (RegionSuccessor successor : successors) {
      OperandRange passed = control.getSuccessorOperands(point, successor);
      if (successor.isParent() != leaves || passed.empty())
        continue;
      unsigned number = operand.getOperandNumber(), first = passed.getBeginOperandIndex();
      if (number >= first && number - first < passed.size())
        receivers.push_back(successor.getSuccessorInputs()[number - first]);
    }
  return receivers;
}

} // namespace hrx
