#pragma once

#include "llvm/ADT/ArrayRef.h"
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
  /// The pass that it precedes: one of the back end by its argument, or one of the optimiser by its
  /// class.
  llvm::StringRef before;
  Remedy remedy;
};

/// In place of a pass: the whole optimiser.
inline constexpr llvm::StringLiteral optimiser = "optimiser";

struct Workaround {
  /// Its test in test/Workarounds has this name too.
  llvm::StringRef name;
  llvm::StringRef upstreamReport;
  std::vector<Step> steps;
};

/// Steps that precede the same pass run in this order.
llvm::ArrayRef<Workaround> allWorkarounds();

/// These remove what the remedies put in the code, once it has done its job.
llvm::ArrayRef<Step> cleanUpSteps();

} // namespace hrx
