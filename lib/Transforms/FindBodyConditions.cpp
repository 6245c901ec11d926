// Specialisation folds away what rests on a promise: given a multiple of 16, `n % 16` is just 0. So
// the uses of promises are looked for in a copy of the kernel that keeps them.
#include "Specialize.h"

#include "hrx/Analysis/BodyConditions.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {
#define GEN_PASS_DEF_FINDBODYCONDITIONS
#include "hrx/Transforms.h.inc"

static void record(loom::KernelOp kernel, ArrayRef<Condition> conditions) {
  Builder b(kernel);
  SmallVector<Attribute> rows;
  for (const auto &[formula, wording] : conditions)
    rows.push_back(b.getStrArrayAttr({formula, wording}));
  if (!rows.empty())
    kernel->setAttr(bodyConditionsAttrName, b.getArrayAttr(rows));
}

namespace {
struct FindBodyConditionsPass : impl::FindBodyConditionsBase<FindBodyConditionsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // Whatever is wrong with a kernel is reported when it is specialised in earnest.
    ScopedDiagnosticHandler silence(&getContext(), [](Diagnostic &) { return success(); });
    Callees callees(module);
    Configuration config(module);
    int64_t ops = 0;
    for (auto kernel : module.getOps<loom::KernelOp>()) {
      if (llvm::all_of(kernel.getDevice().getArgumentTypes(), llvm::IsaPred<loom::BufferType>))
        continue;
      OwningOpRef<loom::KernelOp> copy = kernel.clone();
      if (succeeded(specializeKeepingPromises(*copy, callees, config, ops)))
        record(kernel, deriveBodyConditions(*copy, isSanitized));
    }
  }
};
} // namespace

} // namespace hrx
