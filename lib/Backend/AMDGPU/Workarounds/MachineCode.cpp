// Remedies on single machine instructions.
#include "MachineRewriting.h"
#include "Remedies.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/KnownBits.h"

namespace hrx {

using namespace llvm;

/// LLVM moves a load down into the branch that uses it, past any fence or barrier, though not past
/// a store. So each fence gets an empty statement that counts as one.
void keepLoadsAbove(MachineInstr &instruction) {
  if (nameOf(instruction) == "ATOMIC_FENCE")
    insertEmptyAssembly(instruction, InlineAsm::Extra_HasSideEffects | InlineAsm::Extra_MayStore);
}

/// Some matrix products are not marked convergent, so LLVM moves them into a branch that only some
/// lanes take. A use beside the product keeps it where it is.
void useProductInPlace(MachineInstr &instruction) {
  if (nameOf(instruction).starts_with("V_WMMA") && !instruction.isConvergent())
    BuildMI(*instruction.getParent(), std::next(instruction.getIterator()), DebugLoc(),
            opcodesOf(instruction).get(TargetOpcode::FAKE_USE))
        .addReg(instruction.getOperand(0).getReg());
}

void eraseFakeUse(MachineInstr &instruction) {
  if (instruction.isFakeUse())
    instruction.eraseFromParent();
}

/// LLVM narrows a product to f16 with a multiply-add of +0, which turns -0 into +0. Adding -0
/// changes nothing. An addend that the program gave is still in a register at this point.
void addNegativeZero(MachineInstr &instruction) {
  constexpr unsigned addendModifiers = 5, addend = 6, negate = 1;
  if (nameOf(instruction).starts_with("V_FMA_MIX") && instruction.getOperand(addend).isImm() &&
      instruction.getOperand(addend).getImm() == 0 &&
      instruction.getOperand(addendModifiers).getImm() == 0)
    instruction.getOperand(addendModifiers).setImm(negate);
}

/// `v_ashr_pk_u8_i32` and its signed twin leave the top half of their register as it was, but LLVM
/// takes it for zero. Switching their feature off would take gfx950's matrix instructions with it.
void clearAbovePackedBytes(MachineInstr &instruction) {
  if (!nameOf(instruction).starts_with("V_ASHR_PK_"))
    return;
  static const unsigned bitwiseAnd = opcodeNamed(opcodesOf(instruction), "V_AND_B32_e32");
  MachineInstrBuilder mask = followWith(instruction, bitwiseAnd);
  mask.addImm(0xFFFF).addReg(instruction.getOperand(0).getReg());
}

/// If LLVM may find that a word of a register is constant, what is known of that constant.
static std::optional<KnownBits> constantIn(const MachineOperand &operand, unsigned part = 0,
                                           unsigned depth = 0) {
  constexpr unsigned deepest = 8, wordBits = 32;
  const MachineRegisterInfo &registers = operand.getParent()->getMF()->getRegInfo();
  const TargetRegisterInfo &layout = *registers.getTargetRegisterInfo();
  if (operand.isImm()) {
    bool isHighWord = part != 0 && layout.getSubRegIdxOffset(part) % (2 * wordBits) != 0;
    return KnownBits::makeConstant(
        APInt(wordBits, isHighWord ? Hi_32(operand.getImm()) : Lo_32(operand.getImm())));
  }
  if (!operand.isReg() || !operand.getReg().isVirtual() || depth == deepest)
    return std::nullopt;
  const MachineInstr *source = registers.getUniqueVRegDef(operand.getReg());
  if (!source || source->mayLoad() || source->isPHI())
    return std::nullopt;
  part = layout.composeSubRegIndices(operand.getSubReg(), part);
  if (source->isCopy() || source->isMoveImmediate())
    return constantIn(source->getOperand(1), part, depth + 1);
  if (source->isRegSequence() && part != 0)
    for (unsigned piece = 1; piece < source->getNumOperands(); piece += 2) {
      unsigned place = source->getOperand(piece + 1).getImm();
      if ((layout.getSubRegIndexLaneMask(place) & layout.getSubRegIndexLaneMask(part)).any())
        return constantIn(source->getOperand(piece), place == part ? 0 : part, depth + 1);
    }
  if (source->getNumExplicitOperands() > 3)
    return std::nullopt;
  bool isOfConstants = true;
  for (const MachineOperand &input : source->explicit_uses()) {
    std::optional<KnownBits> constant = constantIn(input, 0, depth + 1);
    if (constant && constant->One.isZero() && nameOf(*source).contains("_AND_"))
      return constant;
    isOfConstants &= constant.has_value();
  }
  return isOfConstants ? std::optional(KnownBits(wordBits)) : std::nullopt;
}

/// If -1 comes to light only after selection, as in one lane of a vector, LLVM folds `x | -1` to x.
/// It leaves alone an instruction that has a second result.
void keepOrWithOnes(MachineInstr &instruction) {
  auto mayBeOnes = [](const MachineOperand &operand) {
    std::optional<KnownBits> constant = constantIn(operand);
    return constant && constant->Zero.isZero();
  };
  if (!is_contained({"V_OR_B32_e32", "V_OR_B32_e64", "S_OR_B32"}, nameOf(instruction)) ||
      none_of(instruction.explicit_uses(), mayBeOnes))
    return;
  MachineFunction &function = *instruction.getMF();
  MachineInstrBuilder(function, instruction)
      .addReg(function.getRegInfo().cloneVirtualRegister(instruction.getOperand(0).getReg()),
              RegState::ImplicitDefine);
}

using Blocks = SmallSetVector<MachineBasicBlock *, 8>;

static bool isReadOutside(const Blocks &loop, MachineInstr &definition) {
  Register result = definition.getOperand(0).getReg();
  return any_of(definition.getMF()->getRegInfo().use_nodbg_instructions(result),
                [&](MachineInstr &user) {
                  return !loop.contains(user.getParent()) ||
                         (user.isRegSequence() && isReadOutside(loop, user));
                });
}

/// A copy of a scalar keeps, for each lane, the value of the iteration in which it left a loop.
/// LLVM reads the scalar in its place after the loop, unless the copy is marked as depending on
/// EXEC.
void keepCopiesInLoop(MachineInstr &instruction) {
  if (nameOf(instruction) != "SI_LOOP")
    return;
  Blocks loop;
  loop.insert(instruction.getOperand(1).getMBB());
  loop.insert(instruction.getParent());
  for (size_t next = 1; next < loop.size(); ++next)
    loop.insert_range(loop[next]->predecessors());
  MachineFunction &function = *instruction.getMF();
  const MachineRegisterInfo &registers = function.getRegInfo();
  Register exec = instruction.getDesc().implicit_uses().front();
  for (MachineBasicBlock *block : loop)
    for (MachineInstr &copy : *block)
      if (copy.isCopy() && copy.getNumOperands() == 2 && copy.getOperand(0).getReg().isVirtual() &&
          registers.getTargetRegisterInfo()->isDivergentRegClass(
              registers.getRegClass(copy.getOperand(0).getReg())) &&
          isReadOutside(loop, copy))
        MachineInstrBuilder(function, copy).addReg(exec, RegState::Implicit);
}

/// LLVM would give an indexed move an SDWA form, which loses the registers that it may read.
void keepIndexedMoveApart(MachineInstr &instruction) {
  if (nameOf(instruction) == "V_MOVRELS_B32_e32")
    copyResult(instruction);
}

/// As an SDWA operand, a 16-bit arithmetic shift would carry its sign on into the top half.
void keepShortShiftApart(MachineInstr &instruction) {
  if (nameOf(instruction).starts_with("V_ASHRREV_I16_e"))
    copyResult(instruction);
}

/// LLVM can fold a constant of 64 bits into `s_mov_b64`, whose literal has only 32. This
/// pseudo-instruction becomes one move for each word, unless the constant is an inline one.
void moveWideLiteralByWords(MachineInstr &instruction) {
  if (nameOf(instruction) != "S_MOV_B64" || !instruction.getOperand(1).isImm() ||
      isUInt<32>(instruction.getOperand(1).getImm()))
    return;
  static const unsigned byWords = opcodeNamed(opcodesOf(instruction), "S_MOV_B64_IMM_PSEUDO");
  instruction.setDesc(opcodesOf(instruction).get(byWords));
}

/// A hidden value is behind an arithmetic fence. A copy can be folded away, and can move between
/// the scalar and vector registers.
void revealHiddenValue(MachineInstr &instruction) {
  if (instruction.getOpcode() != TargetOpcode::ARITH_FENCE)
    return;
  instruction.untieRegOperand(0);
  instruction.setDesc(opcodesOf(instruction).get(TargetOpcode::COPY));
}

/// LLVM would count an empty statement as an instruction, and leave out an `s_nop` that is needed.
void eraseEmptyAssembly(MachineInstr &instruction) {
  if (instruction.isInlineAsm() &&
      StringRef(instruction.getOperand(InlineAsm::MIOp_AsmString).getSymbolName()).empty())
    instruction.eraseFromParent();
}

} // namespace hrx
