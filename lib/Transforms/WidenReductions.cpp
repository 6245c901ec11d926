// In `for i = id to n step size`, neighbouring work-items read neighbouring elements, a narrow
// load each. If all that comes of the loop is one total over the workgroup, in any order, then it
// does not matter who does which iteration: each can take a run of them and read it at once.
#include "LoopBuilder.h"

#include "hrx/Analysis/BufferAccess.h"
#include "hrx/Analysis/Facts.h"
#include "hrx/Analysis/RegionFlow.h"
#include "hrx/Analysis/Uniformity.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

namespace hrx {
#define GEN_PASS_DEF_WIDENREDUCTIONS
#include "hrx/Transforms.h.inc"

using loom::Combiner;

static constexpr int64_t widestLoadBytes = 16;

/// How the op that `use` belongs to combines it with something else, if any order would do.
static std::optional<Combiner> reorderableCombiner(OpOperand &use) {
  Operation *op = use.getOwner();
  std::optional<Combiner> kind = loom::symbolizeCombiner(op->getName().stripDialect());
  if (isa<math::FmaOp>(op) && use.getOperandNumber() == 2)
    kind = Combiner::AddF;
  if (kind == Combiner::AddF || kind == Combiner::MulF) {
    auto flags = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
    if (!flags || !bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::reassoc))
      return std::nullopt;
  }
  // A partial sum that was promised not to overflow might, in another order.
  auto wrapping = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (wrapping && (wrapping.hasNoSignedWrap() || wrapping.hasNoUnsignedWrap()))
    return std::nullopt;
  return kind;
}

/// Follows a running total through combinations of one kind and through loops that carry it.
/// Gives the first use that is something else, or null if the total is used more than once.
static OpOperand *followTotal(Value total, std::optional<Combiner> &kind) {
  while (total.hasOneUse()) {
    OpOperand &use = *total.use_begin();
    if (use.getOwner()->getBlock() != total.getParentBlock())
      return nullptr;
    if (auto loop = dyn_cast<scf::ForOp>(use.getOwner())) {
      BlockArgument carried = loop.getTiedLoopRegionIterArg(&use);
      if (!carried || followTotal(carried, kind) != loop.getTiedLoopYieldedValue(carried))
        return nullptr;
      total = loop.getTiedLoopResult(&use);
      continue;
    }
    std::optional<Combiner> own = reorderableCombiner(use);
    if (!own || kind.value_or(*own) != own)
      return &use;
    kind = own;
    total = use.getOwner()->getResult(0);
  }
  return nullptr;
}

namespace {
class ReductionWidener {
public:
  explicit ReductionWidener(loom::KernelOp kernel)
      : kernel(kernel), facts(kernel), uniformity(kernel, loom::Scope::Workgroup), buffers(kernel) {
    facts.analyze(kernel.getDevice().front());
  }

  void run() {
    SmallVector<std::pair<scf::ForOp, Plan>> plans;
    bool hasWritten = false;
    // Reductions do not nest, since a collective in a loop's body rules that loop out.
    kernel.getDevice().walk([&](Operation *op) {
      auto loop = dyn_cast<scf::ForOp>(op);
      if (std::optional<Plan> plan = loop ? planFor(loop, hasWritten) : std::nullopt)
        plans.emplace_back(loop, *plan);
      hasWritten |= !isa<loom::LoadOp>(op) && !accessesOf(op).empty();
    });
    for (auto [loop, plan] : plans)
      rewrite(loop, plan);
  }

private:
  /// The workgroup's iterations are `first` and the `count - 1` after it.
  struct Plan {
    Value id;
    int64_t first;
    int64_t count;
    int64_t run;
  };

  /// The reduction that alone sees a loop's result, if each iteration only adds to it.
  loom::ReduceOp consumerOf(scf::ForOp loop, BlockArgument carried) {
    std::optional<Combiner> kind;
    if (followTotal(carried, kind) != loop.getTiedLoopYieldedValue(carried))
      return {};
    OpOperand *use = followTotal(loop.getTiedLoopResult(carried), kind);
    auto reduce = use ? dyn_cast<loom::ReduceOp>(use->getOwner()) : nullptr;
    bool spansWorkgroup = reduce && !reduce.getClusterSize() &&
                          !uniformity.outermostDivergence(reduce) &&
                          (reduce.getScope() == loom::Scope::Workgroup ||
                           (kernel.getSubgroupCount() == 1 && uniformity.runsOnWholeWaves(reduce)));
    return spansWorkgroup && reduce.getKind() == kind ? reduce : nullptr;
  }

  /// Whether each iteration's load starts where that of the one before ends.
  bool isConsecutive(loom::LoadOp load, scf::ForOp loop) const {
    auto element = load.getAddress().getDefiningOp<loom::ElementOp>();
    if (!element || element.getIndices().empty() ||
        loom::integerValue(element.getStrides().back()) != 1)
      return false;
    return llvm::any_of(facts.asSum(element.getIndices().back()).terms,
                        [&](const Facts::Sum::Term &term) {
                          return term.value == loop.getInductionVar() &&
                                 term.scale == loom::laneCount(load.getType());
                        });
  }

  std::optional<Plan> planFor(scf::ForOp loop, bool hasWritten) {
    int64_t items = kernel.getWorkgroupItems();
    std::optional<int64_t> end = loom::integerValue(loop.getUpperBound());
    Facts::Sum start = facts.asSum(loop.getLowerBound());
    auto id = start.terms.size() == 1 && start.terms[0].scale == 1
                  ? start.terms[0].value.getDefiningOp<loom::QueryOp>()
                  : nullptr;
    if (!id || id.getKind() != loom::QueryKind::WorkitemId ||
        (*kernel.getWorkgroupSize())[id.getAxis()] != items ||
        loom::integerValue(loop.getStep()) != items || !end || !llvm::isInt<48>(*end) ||
        !llvm::isInt<48>(start.constant) || loop.getNumResults() == 0)
      return std::nullopt;

    // What another work-item reads must be there for it, and stay until the reduction.
    bool mayBeWritten = hasWritten || loop->getParentOfType<LoopLikeOpInterface>();
    for (BlockArgument carried : loop.getRegionIterArgs()) {
      loom::ReduceOp reduce = consumerOf(loop, carried);
      if (!reduce)
        return std::nullopt;
      for (Operation *op = loop->getNextNode(); op != reduce; op = op->getNextNode())
        mayBeWritten |= !isa<loom::ReduceOp>(op) && !isMemoryEffectFree(op) &&
                        !hasSingleEffect<MemoryEffects::Read>(op);
    }

    bool isMovable = true;
    visitUsedValuesDefinedAbove(
        loop.getRegion(), [&](OpOperand *use) { isMovable &= uniformity.isUniform(use->get()); });
    int64_t loadBytes = 0;
    loop.getBody()->walk([&](Operation *op) {
      auto load = dyn_cast<loom::LoadOp>(op);
      if (!load) {
        isMovable &= controlFlowOf(op) || loom::isLaneIndependent(op);
        return;
      }
      isMovable &=
          !load.getIsVolatile() && (!mayBeWritten || buffers.isInvariant(load.getAddress()));
      if (isConsecutive(load, loop))
        loadBytes = std::max(loadBytes,
                             loom::laneCount(load.getType()) *
                                 getElementTypeOrSelf(load.getType()).getIntOrFloatBitWidth() / 8);
    });
    if (!isMovable || loadBytes == 0)
      return std::nullopt;

    Plan plan{id, start.constant, *end - start.constant, widestLoadBytes / loadBytes};
    while (plan.run > 1 &&
           plan.count / plan.run < std::min<int64_t>(items, *kernel.getSubgroupSize()))
      plan.run /= 2;
    return plan.run > 1 ? std::optional(plan) : std::nullopt;
  }

  /// The original loop stays, for the iterations that make no whole run.
  void rewrite(scf::ForOp loop, const Plan &plan) {
    LoopBuilder b(loop);
    int64_t runs = plan.count / plan.run;
    SmallVector<Value> totals =
        b.loop(plan.id, b.i64(runs), kernel.getWorkgroupItems(), loop.getInitArgs(),
               [&](Value run, ValueRange carried) {
                 return b.unrolled(b.add(b.mul(run, plan.run), plan.first), plan.run, 1, carried);
               });
    loop.getInitArgsMutable().assign(totals);
    loop.setLowerBound(b.add(plan.id, plan.first + runs * plan.run));
  }

  loom::KernelOp kernel;
  Facts facts;
  Uniformity uniformity;
  BufferAccess buffers;
};

struct WidenReductionsPass : impl::WidenReductionsBase<WidenReductionsPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<loom::KernelOp>())
      if (kernel.walk([](loom::ReduceOp) { return WalkResult::interrupt(); }).wasInterrupted())
        ReductionWidener(kernel).run();
  }
};
} // namespace

} // namespace hrx
