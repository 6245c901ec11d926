// Remedies for DPP, with which an instruction takes its first source from another lane.
#include "MachineRewriting.h"
#include "Remedies.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace hrx {

using namespace llvm;

/// LLVM folds a DPP move into an instruction with 64-bit operands, a form that RDNA lacks.
void keepOutOfWideUsers(MachineInstr &instruction) {
  if (nameOf(instruction) != "V_MOV_B32_dpp")
    return;
  MachineRegisterInfo &registers = instruction.getMF()->getRegInfo();
  auto isWide = [&](const MachineOperand &operand) {
    return operand.isReg() && operand.getReg().isVirtual() && operand.getSubReg() == 0 &&
           StringRef(registers.getTargetRegisterInfo()->getRegClassName(
                         registers.getRegClass(operand.getReg())))
               .starts_with("VReg_");
  };
  if (any_of(registers.use_nodbg_instructions(instruction.getOperand(0).getReg()),
             [&](const MachineInstr &user) { return any_of(user.operands(), isWide); }))
    copyResult(instruction);
}

/// Whether a user of the result is a reversed integer opcode, or a subtraction that may become one.
static bool mayFeedReversedOpcode(const MachineInstr &definition) {
  return any_of(
      definition.getMF()->getRegInfo().use_nodbg_instructions(definition.getOperand(0).getReg()),
      [](const MachineInstr &user) {
        StringRef name = nameOf(user);
        if (user.isRegSequence())
          return mayFeedReversedOpcode(user);
        if (name.starts_with("V_SUB"))
          return !name.contains("_F");
        return name.contains("SHLREV_") || name.contains("SHRREV_");
      });
}

/// In `v_subrev` of integers, and in shifts before gfx11, hardware takes source 1 from another
/// lane. LLVM folds a DPP move into them as if it took source 0.
void keepOutOfReversedUsers(MachineInstr &instruction) {
  if (is_contained({"V_MOV_B32_dpp", "V_MOV_B64_DPP_PSEUDO"}, nameOf(instruction)) &&
      mayFeedReversedOpcode(instruction))
    copyResult(instruction);
}

static bool isDpp(const MachineInstr &instruction) { return nameOf(instruction).ends_with("_dpp"); }

static SmallVector<MachineOperand *> sourcesOf(MachineInstr &dpp) {
  // Operands with no register class are modifiers.
  SmallVector<MachineOperand *> sources;
  for (MachineOperand &operand : dpp.explicit_uses())
    if (dpp.getDesc().operands()[operand.getOperandNo()].RegClass >= 0)
      sources.push_back(&operand);
  // The result's old value comes first, but a comparison has none.
  if (!nameOf(dpp).starts_with("V_CMP"))
    sources.erase(sources.begin());
  return sources;
}

static const MCInstrDesc &vectorMove(const MachineInstr &beside) {
  static const unsigned move = opcodeNamed(opcodesOf(beside), "V_MOV_B32_e32");
  return opcodesOf(beside).get(move);
}

/// The source reaches its instruction by way of `mover` and a new vector register.
static void passThrough(MachineOperand &source, const MCInstrDesc &mover) {
  MachineInstr &user = *source.getParent();
  Register vector = user.getMF()->getRegInfo().createVirtualRegister(
      opcodesOf(user).getRegClass(vectorMove(user), 0));
  if (source.isReg())
    source.setIsKill(false);
  BuildMI(*user.getParent(), user, user.getDebugLoc(), mover, vector).add(source);
  source.ChangeToRegister(vector, /*isDef=*/false);
}

/// To fold a scalar or a constant that is the first source, LLVM swaps it with the second, which is
/// then the one that comes from another lane. It cannot fold through an arithmetic fence.
void hideShuffledSource(MachineInstr &instruction) {
  if (isDpp(instruction) && instruction.isCommutable())
    passThrough(*sourcesOf(instruction).front(),
                opcodesOf(instruction).get(TargetOpcode::ARITH_FENCE));
}

/// Before gfx11.5, source 1 of a DPP instruction has to be a vector register. LLVM knows that, but
/// folds scalars and constants into it all the same.
void moveScalarOutOfDpp(MachineInstr &instruction) {
  MachineFunction &function = *instruction.getMF();
  if (!nameOf(instruction).ends_with("_e64_dpp") ||
      function.getSubtarget().checkFeatures("+dpp-src1-sgpr"))
    return;
  SmallVector<MachineOperand *> sources = sourcesOf(instruction);
  if (sources.size() < 2)
    return;
  MachineOperand &second = *sources[1];
  if (!second.isReg() || !second.getReg().isVirtual() ||
      !registersOf(instruction)
           ->isDivergentRegClass(function.getRegInfo().getRegClass(second.getReg())))
    passThrough(second, vectorMove(instruction));
}

/// Short of registers, LLVM runs a DPP instruction again where its result is used, even in a branch
/// that the other lane skips. It leaves alone one that has an operand too many.
void keepDppFromRepeating(MachineInstr &instruction) {
  if (isDpp(instruction) && instruction.getDesc().isRematerializable())
    MachineInstrBuilder(*instruction.getMF(), instruction)
        .addReg(instruction.getDesc().implicit_uses().back(), RegState::Implicit);
}

} // namespace hrx
