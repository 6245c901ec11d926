#include "hrx/Analysis/PromiseFlow.h"
#include "hrx/Analysis/MemoryAccess.h"
#include "hrx/Analysis/RegionFlow.h"

#include "mlir/IR/TypeUtilities.h"

namespace hrx {

bool losesTrail(Operation *op) {
  if (auto reduce = dyn_cast<loom::ReduceOp>(op))
    return reduce.getScope() == loom::Scope::Workgroup;
  if (op->getNumResults() == 0 || loom::isLaneIndependent(op) || controlFlowOf(op) ||
      isa<loom::ShuffleOp, loom::FirstLaneOp, loom::BallotOp>(op))
    return false;
  // What is left may take values from any lane, unless its business is with memory.
  return !isa<MemoryEffectOpInterface>(op) || isMemoryEffectFree(op);
}

bool isUse(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (loom::isLaneIndependent(op))
    return false;
  if (controlFlowOf(op))
    return receiversOf(operand).empty();
  return isa<loom::DecidedOp, loom::AssertOp>(op) || losesTrail(op) || !accessesOf(op).empty();
}

/// A condition bears on the values that it names, and on those that other conditions tie to them.
static SmallVector<Value> promisedOf(loom::AssumeOp assume, Value condition) {
  auto namedBy = [&](Value each) {
    auto predicate = each.getDefiningOp<loom::PredicateOp>();
    return llvm::filter_to_vector(
        predicate ? ValueRange(predicate.getValues()) : ValueRange(),
        [](Value value) { return !value.getDefiningOp<arith::ConstantOp>(); });
  };
  llvm::SmallSetVector<Value, 4> tied;
  if (auto predicate = condition.getDefiningOp<loom::PredicateOp>())
    tied.insert(predicate.getValues().front());
  tied.insert_range(namedBy(condition));
  for (size_t next = 0; next < tied.size(); ++next)
    for (Value other : assume.getConditions())
      if (SmallVector<Value> named = namedBy(other); llvm::is_contained(named, tied[next]))
        tied.insert_range(named);
  SmallVector<Value> results;
  for (auto [value, result] : llvm::zip(assume.getValues(), assume.getResults()))
    if (tied.contains(value))
      results.push_back(result);
  return results.empty() ? SmallVector<Value>(assume.getResults()) : results;
}

SmallVector<Value> spoiledBy(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (controlFlowOf(op))
    return receiversOf(operand);
  if (auto assume = dyn_cast<loom::AssumeOp>(op)) {
    unsigned number = operand.getOperandNumber();
    return number < assume.getNumResults() ? SmallVector<Value>{assume.getResult(number)}
                                           : promisedOf(assume, operand.get());
  }
  return isUse(operand) ? SmallVector<Value>() : SmallVector<Value>(op->getResults());
}

SmallVector<Value> surelySpoiledBy(OpOperand &operand) {
  constexpr size_t mostTied = 64;
  auto assume = cast<loom::AssumeOp>(operand.getOwner());
  if (assume.getConditions().size() <= mostTied ||
      operand.getOperandNumber() < assume.getNumResults())
    return spoiledBy(operand);
  if (auto predicate = operand.get().getDefiningOp<loom::PredicateOp>())
    for (auto [value, result] : llvm::zip(assume.getValues(), assume.getResults()))
      if (value == predicate.getValues().front())
        return {result};
  return {};
}

bool spoilsConditionally(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<arith::AndIOp, arith::OrIOp>(op))
    return getElementTypeOrSelf(operand.get()).isInteger(1);
  if (isa<arith::SelectOp>(op))
    return operand.getOperandNumber() != 0;
  return controlFlowOf(op) || isa<loom::ShuffleOp, loom::FirstLaneOp>(op) ||
         isa<VectorType>(operand.get().getType());
}

llvm::SetVector<Value> spread(ArrayRef<Value> sources, function_ref<bool(OpOperand &)> follows) {
  llvm::SetVector<Value> spoiled(sources.begin(), sources.end());
  for (size_t next = 0; next < spoiled.size(); ++next)
    for (OpOperand &operand : spoiled[next].getUses())
      if (!follows || follows(operand))
        spoiled.insert_range(spoiledBy(operand));
  return spoiled;
}

} // namespace hrx
