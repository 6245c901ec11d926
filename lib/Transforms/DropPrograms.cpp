// A program has no code of its own: the loader runs it from its entry in the manifest.
#include "hrx/Transforms/Passes.h"

namespace hrx {
#define GEN_PASS_DEF_DROPPROGRAMS
#include "hrx/Transforms.h.inc"

namespace {
struct DropProgramsPass : impl::DropProgramsBase<DropProgramsPass> {
  void runOnOperation() override {
    for (auto program : llvm::make_early_inc_range(getOperation().getOps<loom::ProgramOp>()))
      program.erase();
  }
};
} // namespace

} // namespace hrx
