// Lowers the alignment of each load and store to what is known now of its distance from its
// buffer. Unrolling may later show more of some copies, but the manifest is written before that.
#include "hrx/Analysis/Facts.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {
#define GEN_PASS_DEF_LIMITALIGNMENTS
#include "hrx/Transforms.h.inc"

static void limitAlignments(loom::KernelOp kernel) {
  Facts facts(kernel);
  facts.analyze(kernel.getDevice().front());
  kernel.getDevice().walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<loom::LoadOp, loom::StoreOp>([&](auto access) {
      // An element lies a multiple of its size from its view's origin.
      Value origin = access.getAddress();
      if (auto element = origin.getDefiningOp<loom::ElementOp>())
        origin = element.getBuffer();
      access.setAlignment(llvm::MinAlign(facts.of(origin).offsetDivisor, access.getAlignment()));
    });
  });
}

namespace {
struct LimitAlignmentsPass : impl::LimitAlignmentsBase<LimitAlignmentsPass> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<loom::KernelOp>(), limitAlignments);
  }
};
} // namespace

} // namespace hrx
