// What an instruction on memory or LDS does there, read from its text.
#pragma once

#include "hrx/Sim/Memory.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace hrx::sim {

struct MemoryOperation {
  bool isLds;
  /// Absent for one that only acts on a cache, or moves data between lanes.
  std::optional<Use> use;
  /// Its first operand is a result.
  bool returnsValue;
};

MemoryOperation memoryOperationOf(llvm::StringRef text);

/// Whether the text has a word such as `glc`.
bool hasModifier(llvm::StringRef text, llvm::StringRef word);

} // namespace hrx::sim
