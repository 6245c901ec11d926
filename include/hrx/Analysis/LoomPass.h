// The base of every pass. It refuses IR that has not come far enough for that pass.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "mlir/Pass/Pass.h"

namespace hrx {

/// How far a module has come. Each form implies those before it.
enum class Form : uint8_t {
  Imported,
  /// No declaration of a function is left, and no kernel names a target record.
  Linked,
  /// Each kernel has a chip from the table, and a wave size.
  Selected,
  /// Each kernel has a workgroup size, and no function is left.
  Specialized,
};

/// Reports the first record that is not in that form, and says which pass would put it so.
LogicalResult checkForm(ModuleOp module, Form needed, StringRef pass);

/// A pass's row in `dialects/` names the form that it needs.
template <Form needed> class LoomPass : public OperationPass<ModuleOp> {
protected:
  using OperationPass::canScheduleOn;
  using OperationPass::OperationPass;

  bool canScheduleOn(Operation *op) const final {
    auto module = dyn_cast<ModuleOp>(op);
    return module && succeeded(checkForm(module, needed, getArgument()));
  }
};

} // namespace hrx
