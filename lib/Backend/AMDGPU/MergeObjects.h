// Puts kernels that were compiled apart into one object file.
#pragma once

#include "hrx/Backend/Backend.h"

namespace hrx {

/// There must be at least one, and all for one target.
llvm::Expected<std::string> mergeObjects(llvm::ArrayRef<KernelObject> kernels);

} // namespace hrx
