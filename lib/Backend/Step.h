// One step of a way round a fault in LLVM.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <variant>

namespace llvm {
class Function;
class Instruction;
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace hrx {

/// A remedy is given each function or each instruction, of IR or of machine code, and picks its own
/// cases.
using Remedy = std::variant<void (*)(llvm::Function &), void (*)(llvm::Instruction &),
                            void (*)(llvm::MachineFunction &), void (*)(llvm::MachineInstr &)>;

struct Step {
  /// The pass that it precedes: one of the code generator by its argument, or one of the optimiser
  /// by its class.
  llvm::StringRef before;
  Remedy remedy;
};

/// In place of a pass: the whole optimiser.
inline constexpr llvm::StringLiteral optimiser = "optimiser";

} // namespace hrx
