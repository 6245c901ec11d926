// Resolves the names of targets and functions across a program's files.
#include "Definitions.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {
#define GEN_PASS_DEF_LINK
#include "hrx/Transforms.h.inc"

/// A call that nothing defines is left alone: it is an error only if a kernel reaches it.
static LogicalResult linkCalls(Operation *record, const Definitions<loom::FuncOp> &functions) {
  auto file = cast_if_present<IntegerAttr>(record->getInherentAttr("file").value_or(nullptr));
  bool isValid = true;
  record->walk([&](loom::CallOp call) {
    SmallVector<loom::FuncOp> found = functions.find(call.getCallee(), file ? file.getInt() : 0);
    if (found.size() == 1)
      call.setCallee(found[0].getSymbol());
    if (found.size() > 1) {
      InFlightDiagnostic error = report(call.getLoc(), Diag::AmbiguousSymbol, call.getCallee());
      for (loom::FuncOp candidate : found)
        error.attachNote(candidate.getLoc()) << "one definition is here";
      isValid = false;
    }
  });
  return success(isValid);
}

namespace {
struct LinkPass : impl::LinkBase<LinkPass> {
  void runOnOperation() override {
    resolveTargets();
    resolveCalls();
  }

  void resolveTargets() {
    Definitions<loom::TargetOp> targets;
    DenseSet<StringRef> declared;
    for (auto target : getOperation().getOps<loom::TargetOp>())
      target.getChip().empty() ? void(declared.insert(target.getSymbol())) : targets.add(target);
    auto resolve = [&](auto record) {
      if (!record.getTarget())
        return;
      StringRef name = *record.getTarget();
      SmallVector<loom::TargetOp> found = targets.find(name, record.getFile());
      auto function = dyn_cast<loom::FuncOp>(record.getOperation());
      // A `command.def` goes wherever its kernels do, and takes only a wave size from its target.
      bool isPinned = !function || !function.getIsProgram();
      // A library declares a target for each chip it serves, and a program binds those it wants.
      if (found.empty() && declared.contains(name) && function)
        return record.setChip(isPinned ? std::optional<StringRef>("") : std::nullopt);
      auto agrees = [&](loom::TargetOp other) {
        return other.getChip() == found[0].getChip() &&
               other.getSubgroupSize() == found[0].getSubgroupSize();
      };
      if (found.empty() || !llvm::all_of(found, agrees)) {
        found.empty() ? report(record.getLoc(), Diag::UndefinedSymbol, "target", name,
                               suggestion(name, llvm::to_vector(targets.byName.keys()), "@"))
                      : report(record.getLoc(), Diag::AmbiguousSymbol, name);
        return signalPassFailure();
      }
      if (isPinned)
        record.setChip(found[0].getChip());
      if (!record.getSubgroupSize())
        record.setSubgroupSize(found[0].getSubgroupSize());
      record.removeTargetAttr();
    };
    llvm::for_each(getOperation().getOps<loom::KernelOp>(), resolve);
    llvm::for_each(getOperation().getOps<loom::FuncOp>(), resolve);
  }

  void resolveCalls() {
    Definitions<loom::FuncOp> functions;
    for (auto function : llvm::make_early_inc_range(getOperation().getOps<loom::FuncOp>()))
      function.getBody().empty() ? function.erase() : functions.add(function);
    for (auto &entry : functions.byName)
      for (loom::FuncOp function : llvm::drop_begin(entry.getValue()))
        function.setSymbol((entry.getKey() + "#" + Twine(function.getFile())).str());

    for (Operation &record : getOperation().getOps())
      if (failed(linkCalls(&record, functions)))
        signalPassFailure();
  }
};
} // namespace

} // namespace hrx
