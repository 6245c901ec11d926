// The passes of dialects/Transforms.td.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "mlir/Pass/Pass.h"

namespace hrx {
#define GEN_PASS_DECL
#include "hrx/Transforms.h.inc"
#define GEN_PASS_REGISTRATION
#include "hrx/Transforms.h.inc"

/// Whether `roots` is empty, or holds the kernel's symbol or its exported name.
bool isRequested(loom::KernelOp kernel, ArrayRef<std::string> roots);

} // namespace hrx
