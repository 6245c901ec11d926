#include "ConstantLanes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"

namespace hrx {

using namespace llvm;

/// Constants are folded only within a block, so one pass in any order of blocks finds them all.
ConstantLanes::ConstantLanes(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (mayGetOne(instruction))
      partlyConstant.insert(&instruction);
}

bool ConstantLanes::mayHaveOne(const Value *value) const {
  return isa<Constant>(value) ? !isa<UndefValue>(value) : partlyConstant.contains(value);
}

/// Whether the known bits of integers fix a lane of the floats that are made of them.
static bool fixesFloatLane(CastInst &cast) {
  Value *source = cast.getOperand(0);
  if (!source->getType()->isIntOrIntVectorTy() || !cast.getType()->isFPOrFPVectorTy() ||
      !cast.getType()->isVectorTy())
    return false;
  auto *vector = dyn_cast<FixedVectorType>(source->getType());
  unsigned lanes = vector ? vector->getNumElements() : 1;
  unsigned bits = source->getType()->getScalarSizeInBits();
  unsigned needed =
      isa<BitCastInst>(cast) ? std::min(bits, cast.getType()->getScalarSizeInBits()) : bits;
  for (unsigned lane : seq(lanes)) {
    KnownBits known =
        computeKnownBits(source, APInt::getOneBitSet(lanes, lane), cast.getDataLayout());
    for (unsigned start = 0; start + needed <= bits; start += needed)
      if (known.extractBits(needed, start).isConstant())
        return true;
  }
  return false;
}

bool ConstantLanes::mayGetOne(Instruction &instruction) const {
  auto hasOne = [&](const Value *value) { return mayHaveOne(value); };
  if (isa<InsertElementInst, ShuffleVectorInst>(instruction))
    return hasOne(instruction.getOperand(0)) || hasOne(instruction.getOperand(1));
  if (auto *select = dyn_cast<SelectInst>(&instruction))
    return hasOne(select->getCondition()) ||
           (hasOne(select->getTrueValue()) && hasOne(select->getFalseValue()) &&
            select->getType()->isVectorTy());
  if (isa<ExtractElementInst, FreezeInst, UnaryOperator>(instruction))
    return hasOne(instruction.getOperand(0));
  if (auto *cast = dyn_cast<CastInst>(&instruction))
    return hasOne(instruction.getOperand(0)) || fixesFloatLane(*cast);
  if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return isTriviallyVectorizable(call->getIntrinsicID()) && all_of(call->args(), hasOne);
  return isa<BinaryOperator, CmpInst>(instruction) && all_of(instruction.operands(), hasOne);
}

} // namespace hrx
