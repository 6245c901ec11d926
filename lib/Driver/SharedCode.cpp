// The variants of one target become one LLVM module, in which each distinct kernel stands once.
//
// Variants are compiled in contexts of their own, so their code travels as text. A kernel has the
// same name in every variant, which makes equal text mean equal code.
#include "Stages.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace hrx {

std::string isolateKernel(const llvm::Module &module, StringRef symbol) {
  llvm::ValueToValueMapTy mapping;
  std::unique_ptr<llvm::Module> alone =
      llvm::CloneModule(module, mapping, [&](const llvm::GlobalValue *value) {
        return value->getName() == symbol || value->hasLocalLinkage();
      });
  for (llvm::GlobalValue &value : llvm::make_early_inc_range(alone->global_values())) {
    value.removeDeadConstantUsers();
    if (value.use_empty() && value.getName() != symbol)
      value.eraseFromParent();
  }
  std::string text;
  llvm::raw_string_ostream(text) << *alone;
  return text;
}

llvm::Expected<std::unique_ptr<llvm::Module>> mergeVariants(MutableArrayRef<KernelEntry> entries,
                                                            ArrayRef<std::string> code,
                                                            llvm::LLVMContext &context) {
  llvm::StringMap<DenseSet<StringRef>> versionsOf;
  for (auto [entry, text] : llvm::zip(entries, code))
    versionsOf[entry.name].insert(text);

  auto merged = std::make_unique<llvm::Module>("loom", context);
  llvm::Linker linker(*merged);
  DenseMap<StringRef, std::string> symbolOf;
  llvm::StringMap<unsigned> nextNumber;
  for (auto [entry, text] : llvm::zip(entries, code)) {
    auto [known, isNew] = symbolOf.try_emplace(text, entry.name);
    std::string &symbol = known->second;
    if (isNew) {
      // No version keeps the plain name, so a host that looks it up cannot get the wrong one.
      while (versionsOf[entry.name].size() > 1 && versionsOf.contains(symbol))
        symbol = entry.name + ".v" + std::to_string(nextNumber[entry.name]++);
      llvm::SMDiagnostic complaint;
      std::unique_ptr<llvm::Module> kernel = llvm::parseAssemblyString(text, complaint, context);
      if (!kernel)
        return llvm::createStringError(complaint.getMessage());
      kernel->getFunction(entry.symbol)->setName(symbol);
      if (linker.linkInModule(std::move(kernel)))
        return llvm::createStringError("cannot link the variants of '" + entry.name + "'");
    }
    entry.symbol = symbol;
  }
  return merged;
}

} // namespace hrx
