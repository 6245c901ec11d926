// The pass that specialises every kernel, and the other ways into the specialiser.
#include "Specialize.h"
#include "Specializer/Specializer.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {
#define GEN_PASS_DEF_SPECIALIZE
#include "hrx/Transforms.h.inc"

namespace {
struct SpecializePass : impl::SpecializeBase<SpecializePass> {
  using SpecializeBase::SpecializeBase;

  void runOnOperation() override {
    using enum KeptPromises::Doubt;
    KeptPromises::Doubt doubt = keepsOpenPromises ? Unproven : keepsFalsePromises ? Refuted : None;
    ModuleOp module = getOperation();
    Callees callees(module);
    Configuration config(module);
    Tally tally;
    for (auto kernel : module.getOps<loom::KernelOp>())
      if (tally.isPastLimit || failed(Specializer(kernel, callees, config, tally, doubt).run()))
        signalPassFailure();
    for (Operation &record : llvm::make_early_inc_range(module.getOps()))
      if (isa<loom::FuncOp, loom::ConfigOp>(record))
        record.erase();
  }
};
} // namespace

LogicalResult specializeProgram(loom::ProgramOp program, StringRef chip, unsigned subgroupSize,
                                const Callees &callees, const Configuration &config, int64_t &ops) {
  // Templates and facts learn of the target from a kernel.
  OpBuilder detached(program.getContext());
  OwningOpRef<loom::KernelOp> target = loom::KernelOp::create(detached, program.getLoc(), "", 0);
  target->setChip(chip);
  target->setSubgroupSize(subgroupSize);
  Tally tally{.ops = ops};
  LogicalResult result =
      Specializer(*target, callees, config, tally, KeptPromises::Doubt::None).runOnProgram(program);
  ops = tally.ops;
  return result;
}

LogicalResult specializeKeepingPromises(loom::KernelOp kernel, const Callees &callees,
                                        const Configuration &config, int64_t &ops) {
  Tally tally{.ops = ops};
  LogicalResult result =
      Specializer(kernel, callees, config, tally, KeptPromises::Doubt::Unproven).run();
  // Past a limit, the build is going to fail, and should do so soon.
  ops = tally.isPastLimit ? limits::totalOps : tally.ops;
  return result;
}

} // namespace hrx
