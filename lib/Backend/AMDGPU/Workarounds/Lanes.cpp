// Remedies for faults with the lanes of a wave, a register or a vector.
#include "Remedies.h"
#include "Rewriting.h"

#include "llvm/IR/InlineAsm.h"

namespace hrx {

using namespace llvm;

/// LLVM takes `id & mask` for uniform if the mask has no low bits, even if the mask varies.
void hideMaskedId(Instruction &instruction) {
  if (instruction.getOpcode() != Instruction::And || isa<Constant>(instruction.getOperand(1)))
    return;
  for (Use &operand : instruction.operands())
    if (isCallOf(*operand, Intrinsic::amdgcn_workitem_id_x))
      hideOperand(operand);
}

/// A mask of the active lanes is a copy of EXEC. LLVM would read EXEC itself in its place, after
/// switching all lanes on. So the operand goes to a vector register first.
void pinBeforeWholeWave(Instruction &instruction) {
  if (!isCallOf(instruction, Intrinsic::amdgcn_set_inactive) ||
      isa<Constant>(instruction.getOperand(0)))
    return;
  Value *value = instruction.getOperand(0);
  auto *type = FunctionType::get(value->getType(), value->getType(), /*isVarArg=*/false);
  IRBuilder<> b(&instruction);
  instruction.setOperand(
      0, b.CreateCall(InlineAsm::get(type, "", "=v,0", /*hasSideEffects=*/false), value));
}

/// LLVM can keep 16-bit values in halves of registers, but then loses some of them. It also shares
/// a zero half with whole-wave code, and runs the loads beside it in lanes that do not exist.
void switchOffHalfRegisters(Function &function) { switchOff(function, "real-true16"); }

/// LLVM turns the extension of a one-lane vector into that of its lane and back, for ever. A scalar
/// that becomes a vector by a bit cast is left alone.
void castToOneLane(Instruction &instruction) {
  auto *type = dyn_cast<FixedVectorType>(instruction.getType());
  if (!isa<ZExtInst, SExtInst, InsertElementInst>(instruction) || !type ||
      type->getNumElements() != 1)
    return;
  IRBuilder<> b(&instruction);
  auto *extension = dyn_cast<CastInst>(&instruction);
  Value *lane = extension ? b.CreateCast(extension->getOpcode(),
                                         b.CreateExtractElement(extension->getOperand(0), 0UL),
                                         type->getElementType())
                          : instruction.getOperand(1);
  replace(instruction, b.CreateBitCast(lane, type));
}

} // namespace hrx
