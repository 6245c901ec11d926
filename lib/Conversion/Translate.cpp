// From the LLVM dialect to LLVM IR, and what only the latter can say.
#include "KernelLowering.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

namespace hrx {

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
    }
  return translated;
}

} // namespace hrx
