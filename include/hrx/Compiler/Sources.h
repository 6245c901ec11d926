// A job's sources as the parser sees them, for tools that read records of their own.
#pragma once

#include "hrx/Compiler/Compile.h"
#include "hrx/Syntax/Source.h"

namespace hrx {

/// Fills the placeholders and calls `read`. Diagnostics from either are appended to `diagnostics`.
bool readExpandedSources(
    const Job &job, std::vector<Message> &diagnostics,
    llvm::function_ref<bool(llvm::ArrayRef<Source>, mlir::MLIRContext *)> read);

} // namespace hrx
