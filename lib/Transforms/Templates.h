// Finds the body that a call or a template application stands for.
#pragma once

#include "hrx/Analysis/Facts.h"

namespace hrx {

class Callees {
public:
  explicit Callees(ModuleOp module);

  /// A call as it is copied, with all the sizes that its signature can have.
  struct Use {
    loom::SignatureType signature;
    ValueRange arguments;
    Location location;
    loom::KernelOp kernel;
    const Facts &facts;
  };

  /// Each reports why there is no body, and then gives null.
  loom::FuncOp resolve(loom::CallOp call, const Use &use) const;
  loom::FuncOp resolve(loom::ApplyOp apply, const Use &use) const;

private:
  llvm::StringMap<loom::FuncOp> bySymbol;
  llvm::StringMap<SmallVector<loom::FuncOp>> byFamily;
};

} // namespace hrx
