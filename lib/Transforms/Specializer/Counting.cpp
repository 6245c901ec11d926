// Counts the ops that are copied, against the limits.
#include "LateSizes.h"
#include "Specializer.h"

#include "hrx/Dialect/Limits.h"

namespace hrx {

/// What an op counts as. The back end makes instructions for each lane that it computes or stores.
static int64_t weight(Operation *op) {
  auto extract = dyn_cast<vector::ExtractOp>(op);
  auto insert = dyn_cast<vector::InsertOp>(op);
  if (isa<arith::ConstantOp, loom::CallOp, loom::ApplyOp>(op) || op->getNumRegions() != 0 ||
      (insert && !insert.hasDynamicPosition()))
    return 1;
  bool readsAll = isa<loom::StoreOp>(op) || (extract && extract.hasDynamicPosition());
  int64_t lanes = 1;
  for (Type type : readsAll ? TypeRange(op->getOperands()) : TypeRange(op->getResults()))
    lanes = std::max(lanes, loom::laneCount(type));
  return llvm::divideCeilSigned(lanes, limits::lanesInAnOp);
}

/// Whether `op` leaves no code of its own: it deals with sizes, or stands for other ops, which are
/// counted in their turn.
static bool isScaffolding(Operation *op) {
  if (isa<loom::CastOp, loom::DemandOp, loom::HasLanesOp, loom::LanesOp, loom::SizeOp>(op) ||
      findExpansion(op) || onlyLacksSize(op))
    return true;
  Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr;
  if (isa<arith::ConstantOp, loom::ElementOp>(op))
    return user && isScaffolding(user);
  auto isSize = [](Value operand) { return bool(operand.getDefiningOp<loom::SizeOp>()); };
  return isa<arith::ArithDialect>(op->getDialect()) &&
         (isa_and_present<loom::DemandOp>(user) || llvm::any_of(op->getOperands(), isSize));
}

/// Scaffolding counts for little, so that a size from the configuration costs about what a literal
/// does. It is not free, because it takes time to copy.
LogicalResult Specializer::count(Operation *op) {
  constexpr int64_t scaffoldingInAnOp = 4;
  return count(isScaffolding(op) ? int64_t(++scaffolding % scaffoldingInAnOp == 0) : weight(op));
}

LogicalResult Specializer::count(int64_t ops) {
  bool fitsKernel = isProgram || ops <= limits::kernelOps - visited;
  if (fitsKernel && ops <= (isProgram ? limits::commandOps : limits::totalOps) - tally.ops) {
    visited += ops;
    tally.ops += ops;
    return success();
  }
  tally.isPastLimit = true;
  if (isProgram)
    return fail(Diag::LimitExceeded,
                "the number of ops in all programs after inlining and unrolling",
                limits::commandOps);
  return fail(Diag::LimitExceeded,
              fitsKernel ? "the number of ops in all kernels after inlining and unrolling"
                         : "the number of ops after inlining and unrolling",
              fitsKernel ? limits::totalOps : limits::kernelOps);
}

} // namespace hrx
