// The passes of dialects/Conversions.td, and the step from their result to LLVM IR.
#pragma once

#include "hrx/Analysis/LoomPass.h"
#include "hrx/Dialect/PassAttributes.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace hrx {
#define GEN_PASS_DECL
#include "hrx/Conversions.h.inc"
#define GEN_PASS_REGISTRATION
#include "hrx/Conversions.h.inc"

/// Has a lowered module carry its source lines into the code object.
void addLineTables(ModuleOp module);

/// Null after an error.
std::unique_ptr<llvm::Module> translateToLLVM(ModuleOp module, llvm::LLVMContext &context);

} // namespace hrx
