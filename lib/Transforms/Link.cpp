// A name means the definition in its own file, or else the one in another.
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {
#define GEN_PASS_DEF_LINK
#include "hrx/Transforms.h.inc"

namespace {
template <typename Op> class Definitions {
public:
  void add(Op definition) { byName[definition.getSymbol()].push_back(definition); }

  /// Those that `name` may mean in `file`. Among other files' definitions, public ones come first.
  SmallVector<Op> find(StringRef name, unsigned file) const {
    SmallVector<Op> found = byName.lookup(name);
    auto prefer = [&](auto isPreferred) {
      if (llvm::any_of(found, isPreferred))
        llvm::erase_if(found, std::not_fn(isPreferred));
    };
    prefer([&](Op definition) { return definition.getFile() == file; });
    prefer([](Op definition) { return definition->hasAttr("exported"); });
    return found;
  }

  llvm::StringMap<SmallVector<Op>> byName;
};

struct LinkPass : impl::LinkBase<LinkPass> {
  void runOnOperation() override {
    resolveTargets();
    resolveCalls();
  }

  void resolveTargets() {
    Definitions<loom::TargetOp> targets;
    for (auto target : getOperation().getOps<loom::TargetOp>())
      targets.add(target);
    auto resolve = [&](auto record) {
      if (!record.getTarget())
        return;
      StringRef name = *record.getTarget();
      SmallVector<loom::TargetOp> found = targets.find(name, record.getFile());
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
      record.setChip(found[0].getChip());
      if (!record.getSubgroupSize())
        record.setSubgroupSize(found[0].getSubgroupSize());
      record.removeTargetAttr();
    };
    llvm::for_each(getOperation().getOps<loom::KernelOp>(), resolve);
    llvm::for_each(getOperation().getOps<loom::FuncOp>(), resolve);
  }

  /// A call that nothing defines is left alone: it is an error only if a kernel reaches it.
  void resolveCalls() {
    Definitions<loom::FuncOp> functions;
    for (auto function : llvm::make_early_inc_range(getOperation().getOps<loom::FuncOp>()))
      function.getBody().empty() ? function.erase() : functions.add(function);
    for (auto &entry : functions.byName)
      for (loom::FuncOp function : llvm::drop_begin(entry.getValue()))
        function.setSymbol((entry.getKey() + "#" + Twine(function.getFile())).str());

    auto resolve = [&](auto record) {
      record.walk([&](loom::CallOp call) {
        SmallVector<loom::FuncOp> found = functions.find(call.getCallee(), record.getFile());
        if (found.size() == 1)
          return call.setCallee(found[0].getSymbol());
        if (found.size() > 1) {
          InFlightDiagnostic error = report(call.getLoc(), Diag::AmbiguousSymbol, call.getCallee());
          for (loom::FuncOp candidate : found)
            error.attachNote(candidate.getLoc()) << "one definition is here";
          signalPassFailure();
        }
      });
    };
    llvm::for_each(getOperation().getOps<loom::KernelOp>(), resolve);
    llvm::for_each(getOperation().getOps<loom::FuncOp>(), resolve);
  }
};
} // namespace

} // namespace hrx
