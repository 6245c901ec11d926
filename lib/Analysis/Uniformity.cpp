#include "hrx/Analysis/Uniformity.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {

Uniformity::Uniformity(loom::KernelOp kernel, loom::Scope scope)
    : kernel(kernel), withinWave(scope == loom::Scope::Subgroup || kernel.getSubgroupCount() == 1) {
  uniform.insert_range(kernel.getDevice().getArguments());
  analyze(kernel.getDevice().front());
}

bool Uniformity::allUniform(ValueRange values) const {
  return llvm::all_of(values, [&](Value value) { return isUniform(value); });
}

bool Uniformity::givesUniformResults(Operation *op) const {
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](loom::QueryOp query) {
        if (query.getKind() == loom::QueryKind::SubgroupId)
          return withinWave;
        if (query.getKind() != loom::QueryKind::WorkitemId)
          return query.getKind() != loom::QueryKind::LaneId;
        // Waves fill up along x first.
        int64_t faster = llvm::product_of(kernel.getWorkgroupSize()->take_front(query.getAxis()));
        return withinWave && faster % *kernel.getSubgroupSize() == 0;
      })
      .Case([](loom::AllocaOp alloca) { return alloca.getSpace() != loom::MemorySpace::Private; })
      .Case([&](loom::ReduceOp reduce) {
        return reduce.getScope() == loom::Scope::Workgroup ||
               (withinWave && !reduce.getClusterSize());
      })
      .Case<loom::BallotOp, loom::FirstLaneOp>([&](auto) { return withinWave; })
      .Case([&](loom::LoadOp) { return allUniform(op->getOperands()); })
      .Case([&](loom::AssumeOp assume) { return allUniform(assume.getValues()); })
      .Case([&](scf::IfOp branch) {
        return isUniform(branch.getCondition()) && allUniform(branch.thenYield().getOperands()) &&
               allUniform(branch.elseYield().getOperands());
      })
      .Case<scf::ForOp, scf::WhileOp, loom::MmaOp>([](auto) { return false; })
      .Default(
          [&](Operation *) { return isMemoryEffectFree(op) && allUniform(op->getOperands()); });
}

void Uniformity::analyze(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && allUniform({loop.getLowerBound(), loop.getStep()}))
      uniform.insert(loop.getInductionVar());
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        analyze(nested);
    if (op.getNumResults() != 0 && givesUniformResults(&op))
      uniform.insert_range(op.getResults());
  }
}

bool Uniformity::runsOnWholeWaves(Operation *op) const {
  for (Operation *parent = op->getParentOp(); parent != kernel; parent = parent->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(parent);
    auto branch = dyn_cast<scf::IfOp>(parent);
    if (!(loop && allUniform({loop.getInductionVar(), loop.getUpperBound()})) &&
        !(branch && isUniform(branch.getCondition())))
      return false;
  }
  return kernel.getWorkgroupItems() % *kernel.getSubgroupSize() == 0;
}

} // namespace hrx
