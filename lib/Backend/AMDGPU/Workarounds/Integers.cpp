// Remedies for wrong integer arithmetic.
#include "ConstantLanes.h"
#include "Remedies.h"
#include "Rewriting.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

namespace hrx {

using namespace llvm;
using namespace PatternMatch;

/// LLVM divides vectors by lanes, and may know more of one lane than of all.
static void forEachLaneOfDivision(Instruction &division, void (*mend)(Instruction &)) {
  auto *type = dyn_cast<FixedVectorType>(division.getType());
  if (!type)
    return mend(division);
  IRBuilder<> b(&division);
  SmallVector<Instruction *> lanes;
  replace(division, buildVector(b, type, [&](unsigned lane) {
            Value *dividend = b.CreateExtractElement(division.getOperand(0), lane);
            Value *divisor = b.CreateExtractElement(division.getOperand(1), lane);
            return lanes.emplace_back(b.Insert(BinaryOperator::CreateWithCopiedFlags(
                cast<BinaryOperator>(division).getOpcode(), dividend, divisor, &division)));
          }));
  for_each(make_pointee_range(lanes), mend);
}

static unsigned bitsOf(Use &operand, bool isSigned) {
  auto *user = cast<Instruction>(operand.getUser());
  const DataLayout &layout = user->getDataLayout();
  return isSigned ? ComputeMaxSignificantBits(operand, layout, nullptr, user)
                  : computeKnownBits(operand, layout, nullptr, user).countMaxActiveBits();
}

/// LLVM cuts a quotient to the bits that its operands need, but the lowest value over -1 needs one
/// more. A quotient of magnitudes has no such case.
void divideMagnitudes(Instruction &instruction) {
  if (instruction.getOpcode() != Instruction::SDiv)
    return;
  forEachLaneOfDivision(instruction, [](Instruction &division) {
    Value *dividend = division.getOperand(0), *divisor = division.getOperand(1);
    if (!computeKnownBits(divisor, division.getDataLayout()).Zero.isZero())
      return;
    IRBuilder<> b(&division);
    unsigned width = division.getType()->getIntegerBitWidth();
    auto negateIf = [&](Value *sign, Value *value) {
      return b.CreateSub(b.CreateXor(value, sign), sign);
    };
    // The mask changes nothing, but keeps a narrow division narrow.
    auto magnitude = [&](Use &operand) {
      return b.CreateAnd(b.CreateBinaryIntrinsic(Intrinsic::abs, operand, b.getFalse()),
                         APInt::getLowBitsSet(width, bitsOf(operand, /*isSigned=*/true)));
    };
    Value *top = magnitude(division.getOperandUse(0));
    Value *quotient = b.CreateUDiv(top, magnitude(division.getOperandUse(1)));
    replace(division, negateIf(b.CreateAShr(b.CreateXor(dividend, divisor), width - 1), quotient));
  });
}

/// LLVM divides in f32 if it finds that both operands fit 24 bits. Once the dividend's magnitude is
/// over 2^22, the quotient can come out one too high. So the width of one operand is hidden.
void hideDivisionWidth(Instruction &instruction) {
  if (!instruction.isIntDivRem())
    return;
  forEachLaneOfDivision(instruction, [](Instruction &division) {
    constexpr unsigned safeBits = 22, floatBits = 24, wordBits = 32;
    Use &dividend = division.getOperandUse(0), &divisor = division.getOperandUse(1);
    Type *type = division.getType();
    bool isSigned = is_contained({Instruction::SDiv, Instruction::SRem}, division.getOpcode());
    bool isByConstant = isa<Constant>(divisor);
    unsigned bits = bitsOf(dividend, isSigned);
    // These constants become multiplications or shifts.
    if (bits <= safeBits || match(divisor.get(), m_Power2()) ||
        (isByConstant && type->getIntegerBitWidth() <= wordBits))
      return;
    // The result's known bits come mostly from the dividend, so a narrow one stays in view.
    Use &operand = bits <= floatBits && !isByConstant ? divisor : dividend;
    IRBuilder<> b(&division);
    if (type->getIntegerBitWidth() > wordBits && bitsOf(operand, isSigned) <= wordBits)
      operand.set(b.CreateIntCast(hide(b, b.CreateTrunc(operand, b.getInt32Ty())), type, isSigned));
    else
      hideOperand(operand);
  });
}

/// A 24-bit product ignores the top byte of each factor, so LLVM drops their masks. If the product
/// is part of a 64-bit sum, it then selects an instruction that reads all 32 bits.
void multiplyInFull(Instruction &instruction) {
  Type *type = instruction.getType();
  if (!type->isIntegerTy(64) ||
      !isCallOf(instruction, {Intrinsic::amdgcn_mul_u24, Intrinsic::amdgcn_mul_i24}))
    return;
  IRBuilder<> b(&instruction);
  bool isSigned = isCallOf(instruction, Intrinsic::amdgcn_mul_i24);
  Value *left = b.CreateIntCast(instruction.getOperand(0), type, isSigned);
  replace(instruction,
          b.CreateMul(left, b.CreateIntCast(instruction.getOperand(1), type, isSigned)));
}

static constexpr StringLiteral byteDots = "dot7-insts";

/// LLVM makes a dot product of a chain of products. It takes any op in the chain for an addition,
/// and some wider factors for bytes. It does so only with this feature.
void switchOffByteDots(Function &function) {
  if (!callsAny(function, {Intrinsic::amdgcn_udot4, Intrinsic::amdgcn_udot8}))
    switchOff(function, byteDots);
}

/// Where the feature has stayed, the chain is broken. The call that needed it may be gone by now.
void hideProductsBesideByteDots(Function &function) {
  if (isSwitchedOff(function, byteDots))
    return;
  for (Instruction &product : make_early_inc_range(instructions(function)))
    if ((product.getOpcode() == Instruction::Mul ||
         isCallOf(product, {Intrinsic::amdgcn_mul_u24, Intrinsic::amdgcn_mul_i24})) &&
        !isa<Constant>(product.getOperand(1)))
      hideResult(product);
}

/// Whether it is an arithmetic shift by a constant, or may be selected as one.
static bool shiftsSignIn(Instruction &instruction, const ConstantLanes &constants) {
  if (isa<SExtInst>(instruction))
    return is_contained({8U, 16U, 24U},
                        instruction.getOperand(0)->getType()->getScalarSizeInBits());
  unsigned topBit = instruction.getType()->getScalarSizeInBits() - 1;
  return match(&instruction, m_SDiv(m_Value(), m_Power2())) ||
         (instruction.getOpcode() == Instruction::AShr &&
          constants.mayHaveOne(instruction.getOperand(1)) &&
          !match(instruction.getOperand(1), m_SpecificInt(topBit)));
}

static bool movesBytes(User *user) {
  auto &op = *cast<Instruction>(user);
  return op.isShift() || is_contained({Instruction::And, Instruction::Or}, op.getOpcode()) ||
         isa<TruncInst, ZExtInst, SExtInst, BitCastInst, FreezeInst, InsertElementInst,
             ExtractElementInst, ShuffleVectorInst>(op) ||
         isCallOf(op, {Intrinsic::fshl, Intrinsic::fshr, Intrinsic::bswap});
}

/// To pack a word with one `v_perm_b32`, LLVM traces each byte to its source. For a byte that an
/// arithmetic shift has filled with the sign, it finds zero or some other byte.
void hideSignBytes(Function &function) {
  ConstantLanes constants(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (shiftsSignIn(instruction, constants) && any_of(instruction.users(), movesBytes))
      hideResult(instruction);
}

/// LLVM makes one addition of (x + y) + carry, whose carry out then counts that of x + y too.
/// Borrows fare the same.
void hideAddendsOfCarry(Instruction &instruction) {
  if (isCallOf(instruction, {Intrinsic::uadd_with_overflow, Intrinsic::usub_with_overflow}))
    for (Use &operand : cast<CallInst>(instruction).args())
      if (!isa<Constant>(operand))
        hideOperand(operand);
}

/// LLVM makes one `ffbh` of `x == 0 ? -1 : ctlz(x)`, which counts in 32 bits even if x has fewer.
void hideNarrowCountedValue(Instruction &instruction) {
  if (isCallOf(instruction, Intrinsic::ctlz) && instruction.getType()->getScalarSizeInBits() < 32)
    hideOperand(instruction.getOperandUse(0));
}

/// LLVM gets the table of a `v_bitop3` wrong if the logic that it stands for uses a value twice.
void switchOffTruthTables(Function &function) { switchOff(function, "bitop3-insts"); }

} // namespace hrx
