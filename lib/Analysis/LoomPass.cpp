#include "hrx/Analysis/LoomPass.h"

#include "hrx/Target/Chip.h"

namespace hrx {

static Form formOf(Operation *record) {
  // Selection empties the functions that are for other chips, so those are not declarations.
  if (auto function = dyn_cast<loom::FuncOp>(record))
    return function.getBody().empty() && !function.getChip() ? Form::Imported : Form::Selected;
  auto kernel = dyn_cast<loom::KernelOp>(record);
  if (!kernel)
    return Form::Specialized;
  if (kernel.getTarget())
    return Form::Imported;
  if (!Chip::named(kernel.getChip().value_or("")) || !kernel.getSubgroupSize())
    return Form::Linked;
  return kernel.getWorkgroupSize() ? Form::Specialized : Form::Selected;
}

LogicalResult checkForm(ModuleOp module, Form needed, StringRef pass) {
  static constexpr StringLiteral passThatGives[] = {"", "loom-link", "loom-select-kernels",
                                                    "loom-specialize"};
  for (Operation &record : module.getOps())
    if (formOf(&record) < needed)
      return emitError(record.getLoc())
             << "'" << pass << "' needs IR that has been through '" << passThatGives[size_t(needed)]
             << "', and this " << record.getName() << " has not";
  return success();
}

} // namespace hrx
