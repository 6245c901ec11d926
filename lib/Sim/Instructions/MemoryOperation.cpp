#include "Instructions/MemoryOperation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace hrx::sim {

bool hasModifier(StringRef text, StringRef word) {
  return llvm::is_contained(llvm::split(text, ' '), word);
}

MemoryOperation memoryOperationOf(StringRef text) {
  StringRef mnemonic = text.split(' ').first;
  bool isLds = mnemonic.starts_with("ds_");
  if (mnemonic.contains("_atomic"))
    return {isLds, Use::Atomic,
            hasModifier(text, "glc") || hasModifier(text, "sc0") || text.contains("_RETURN")};
  if (mnemonic.contains("_rtn_"))
    return {isLds, Use::Atomic, true};
  if (mnemonic.contains("_load") || mnemonic.contains("_read"))
    return {isLds, Use::Read, true};
  if (mnemonic.contains("_store") || mnemonic.contains("_write"))
    return {isLds, Use::Write, false};
  if (mnemonic.contains("permute") || mnemonic.contains("swizzle"))
    return {isLds, std::nullopt, true};
  // An atomic on LDS is named after its arithmetic alone.
  return {isLds, isLds ? std::optional(Use::Atomic) : std::nullopt, false};
}

} // namespace hrx::sim
