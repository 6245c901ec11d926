// Puts kernels that were compiled apart into one object file.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace hrx {

/// An object file that holds one kernel, and the symbol that the kernel is to have.
struct KernelObject {
  llvm::StringRef bytes;
  std::string symbol;
  std::string newSymbol;
};

/// There must be at least one, and all for one target.
llvm::Expected<std::string> mergeObjects(llvm::ArrayRef<KernelObject> kernels);

/// Links all the members of an archive into one object file.
llvm::Expected<std::string> linkRelocatable(llvm::StringRef archive);

} // namespace hrx
