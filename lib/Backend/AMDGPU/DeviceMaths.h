#pragma once

#include "hrx/Target/Chip.h"

#include "llvm/IR/Module.h"

namespace hrx {

/// Defines the `__ocml_` functions that `module` declares, and has them inlined.
llvm::Error linkDeviceMaths(llvm::Module &module, const Chip &chip);

} // namespace hrx
