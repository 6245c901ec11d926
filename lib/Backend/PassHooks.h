// Changes to LLVM's two pipelines, each made at a pass that is given by name.
#pragma once

#include "Step.h"

#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

#include <set>

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// A change to the code generator's pipeline.
struct PassChange {
  /// As llc's command line names it.
  llvm::StringRef pass;
  /// Makes a pass to run before that one. If it is null, that one is left out.
  llvm::Pass *(*createBefore)();
};

class PassHooks {
public:
  /// At one pass, `changes` come before `steps`, and each list keeps its order.
  PassHooks(llvm::ArrayRef<PassChange> changes, std::vector<Step> steps);

  void runBeforeOptimiser(llvm::Module &module);
  /// Each function of `analyses` then takes the steps that precede a pass of the optimiser.
  void attach(llvm::PassInstrumentationCallbacks &callbacks,
              llvm::FunctionAnalysisManager &analyses);
  /// Takes a pass of the code generator, and gives those that run in its place.
  llvm::SmallVector<llvm::Pass *> substitute(llvm::Pass *pass);

  /// Once both pipelines have had a function: an error if a named pass was in neither.
  llvm::Error checkAllPassesMet() const;

private:
  llvm::SmallVector<Remedy> meet(llvm::StringRef pass);

  llvm::SmallVector<PassChange> changes;
  std::vector<Step> steps;
  std::set<llvm::StringRef> unmetPasses;
};

} // namespace hrx
