#include "SizeFolder.h"

#include "mlir/IR/OwningOpRef.h"

namespace hrx {

/// The values that `result` may be a copy of. Empty if its op computes it.
static SmallVector<Value> alternativesOf(OpResult result) {
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(number), branch.elseYield().getOperand(number)};
  if (isa<loom::AssumeOp, loom::BoundedOp>(op))
    return {op->getOperand(number)};
  return {};
}

Attribute SizeFolder::foldOp(Operation *op, ArrayRef<Attribute> operands) const {
  if (op->getNumRegions() != 0)
    return {};
  // MLIR's folders crash on a position of -1.
  if (isa<vector::ExtractOp, vector::InsertOp>(op) && loom::integerValue(operands.back()) == -1)
    return {};
  // A folder may rewrite its op.
  OwningOpRef<Operation *> clone = op->clone();
  SmallVector<OpFoldResult, 1> folded;
  if (failed(clone.get()->fold(operands, folded)) || folded.size() != 1)
    return {};
  return isa<Value>(folded[0]) ? constants.lookup(cast<Value>(folded[0]))
                               : cast<Attribute>(folded[0]);
}

std::optional<int64_t> SizeFolder::fold(Value size) {
  auto isUnknown = [&](Value value) { return !constants.contains(value); };
  SmallVector<Value> pending{size};
  while (!pending.empty()) {
    auto result = dyn_cast<OpResult>(pending.back());
    if (!result)
      return {};
    if (!isUnknown(result)) {
      pending.pop_back();
      continue;
    }
    SmallVector<Value> alternatives = alternativesOf(result);
    ValueRange inputs = alternatives.empty() ? ValueRange(result.getOwner()->getOperands())
                                             : ValueRange(alternatives);
    if (llvm::any_of(inputs, isUnknown)) {
      llvm::copy_if(inputs, std::back_inserter(pending), isUnknown);
      continue;
    }
    auto given = llvm::map_to_vector(inputs, [&](Value input) { return constants.lookup(input); });
    Attribute constant = alternatives.empty()     ? foldOp(result.getOwner(), given)
                         : llvm::all_equal(given) ? given.front()
                                                  : Attribute();
    if (!constant)
      return {};
    constants[result] = constant;
  }
  return loom::integerValue(constants.lookup(size));
}

} // namespace hrx
