// The passes of dialects/Conversions.td, and the step from their result to LLVM IR.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "mlir/Pass/Pass.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace hrx {
#define GEN_PASS_DECL
#include "hrx/Conversions.h.inc"
#define GEN_PASS_REGISTRATION
#include "hrx/Conversions.h.inc"

/// On a retargeted kernel, the chip that its source names.
inline constexpr StringLiteral writtenForAttrName = "loom.written_for";

/// Has a lowered module carry its source lines into the code object.
void addLineTables(ModuleOp module);

/// Null after an error.
std::unique_ptr<llvm::Module> translateToLLVM(ModuleOp module, llvm::LLVMContext &context);

} // namespace hrx
