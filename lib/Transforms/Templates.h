// Finds the body that a call or a template application stands for.
#pragma once

#include "hrx/Analysis/Facts.h"

namespace hrx {

class Callees {
public:
  explicit Callees(ModuleOp module);

  /// Each reports, at `location`, why there is no body, and then gives null.
  loom::FuncOp resolve(loom::CallOp call, ValueRange arguments, Location location,
                       loom::KernelOp kernel, const Facts &facts) const;
  loom::FuncOp resolve(loom::ApplyOp apply, ValueRange arguments, Location location,
                       loom::KernelOp kernel, const Facts &facts) const;

private:
  llvm::StringMap<loom::FuncOp> bySymbol;
  llvm::StringMap<SmallVector<loom::FuncOp>> byFamily;
};

} // namespace hrx
