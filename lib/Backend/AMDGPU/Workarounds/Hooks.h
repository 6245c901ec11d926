// Puts the steps of the table into LLVM's two pipelines.
#pragma once

#include "Table.h"

#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

#include <set>

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

class WorkaroundHooks {
public:
  explicit WorkaroundHooks(const std::set<std::string> &leftOut);

  void runBeforeOptimiser(llvm::Module &module);
  /// Each function of `analyses` then takes the steps that precede a pass of the optimiser.
  void attach(llvm::PassInstrumentationCallbacks &callbacks,
              llvm::FunctionAnalysisManager &analyses);
  /// What must run ahead of the back end's pass of that name, or null.
  llvm::Pass *createPassBefore(llvm::StringRef pass);

  /// Once both pipelines have had a function: an error if a step's pass was in neither.
  llvm::Error checkAllPassesMet() const;

private:
  llvm::SmallVector<Remedy> meet(llvm::StringRef pass);

  std::vector<Step> steps;
  std::set<llvm::StringRef> unmetPasses;
};

} // namespace hrx
