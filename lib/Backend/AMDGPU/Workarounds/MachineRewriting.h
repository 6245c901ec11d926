// The means that the remedies on machine code share. LLVM does not install AMDGPU's opcodes and
// register classes, so these go by their names.
#pragma once

#include "ChipOf.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/ScheduleHazardRecognizer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"

namespace hrx {

inline const llvm::TargetInstrInfo &opcodesOf(const llvm::MachineInstr &instruction) {
  return *instruction.getMF()->getSubtarget().getInstrInfo();
}

inline llvm::StringRef nameOf(const llvm::MachineInstr &instruction) {
  return opcodesOf(instruction).getName(instruction.getOpcode());
}

inline const llvm::TargetRegisterInfo *registersOf(const llvm::MachineInstr &instruction) {
  return instruction.getMF()->getSubtarget().getRegisterInfo();
}

/// Such as `VGPR7`, once registers are allocated. Empty for an operand that is not a register.
inline llvm::StringRef registerNameOf(const llvm::MachineOperand &operand) {
  return operand.isReg() ? registersOf(*operand.getParent())->getName(operand.getReg()) : "";
}

/// What LLVM would know of the chip, if the function were for that one.
const llvm::TargetSubtargetInfo &subtargetFor(llvm::MachineFunction &function,
                                              llvm::StringRef chip);

/// This searches every opcode, so callers keep the result.
unsigned opcodeNamed(const llvm::TargetInstrInfo &opcodes, llvm::StringRef name);

/// Starts an instruction that takes over the result of `first`, which gets a new register.
llvm::MachineInstrBuilder followWith(llvm::MachineInstr &first, unsigned opcode);

/// Keeps an instruction and its users from being merged. The register allocator drops the copy.
void copyResult(llvm::MachineInstr &instruction);

/// It is erased before waits and wait states are worked out.
void insertEmptyAssembly(llvm::MachineInstr &before, unsigned effects);

/// LLVM's rules for the hazards of a chip, to apply to a function's instructions.
class HazardRules {
public:
  /// An empty name stands for the function's own chip.
  HazardRules(llvm::MachineFunction &function, llvm::StringRef chip);
  llvm::ScheduleHazardRecognizer &recogniser() { return *rules; }

private:
  /// The rules take their chip from a function.
  std::optional<llvm::MachineFunction> standIn;
  std::unique_ptr<llvm::ScheduleHazardRecognizer> rules;
};

} // namespace hrx
