// From the LLVM dialect to LLVM IR, and what only the latter can say.
#include "KernelLowering.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace hrx {

/// Below system scope no other agent takes part, so the chip's own float atomics serve.
static void allowNativeAtomics(llvm::Function &function) {
  llvm::MDNode *mark = llvm::MDNode::get(function.getContext(), {});
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *update = dyn_cast<llvm::AtomicRMWInst>(&instruction);
        update && update->getSyncScopeID() != llvm::SyncScope::System) {
      update->setMetadata("amdgpu.no.fine.grained.memory", mark);
      update->setMetadata("amdgpu.no.remote.memory", mark);
    }
}

std::unique_ptr<llvm::Module> translateToLLVM(ModuleOp module, llvm::LLVMContext &context) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "loom", /*disableVerification=*/true);
  if (!translated)
    return nullptr;
  for (auto source : module.getOps<LLVM::LLVMFuncOp>())
    if (auto names = source->getAttrOfType<ArrayAttr>(argumentNamesAttrName)) {
      llvm::Function &function = *translated->getFunction(source.getName());
      for (auto [argument, name] : llvm::zip(function.args(), names.getAsValueRange<StringAttr>()))
        argument.setName(name);
      allowNativeAtomics(function);
    }
  return translated;
}

} // namespace hrx
