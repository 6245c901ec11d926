#include "Rewriting.h"

#include "llvm/ADT/StringExtras.h"

namespace hrx {

using namespace llvm;

Value *hide(IRBuilder<> &b, Value *value) {
  Type *type = value->getType();
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return buildVector(b, vector,
                       [&](unsigned lane) { return hide(b, b.CreateExtractElement(value, lane)); });
  // An arithmetic fence takes only floats.
  unsigned bits = type->getScalarSizeInBits();
  Type *carrier =
      bits <= 16   ? b.getHalfTy()
      : bits <= 32 ? b.getFloatTy()
      : bits <= 64
          ? b.getDoubleTy()
          : static_cast<Type *>(FixedVectorType::get(b.getFloatTy(), divideCeil(bits, 32)));
  if (type == carrier)
    return b.CreateArithmeticFence(value, type);
  Type *own = b.getIntNTy(bits), *padded = b.getIntNTy(carrier->getPrimitiveSizeInBits());
  Value *hidden =
      hide(b, b.CreateBitCast(b.CreateZExt(b.CreateBitCast(value, own), padded), carrier));
  return b.CreateBitCast(b.CreateTrunc(b.CreateBitCast(hidden, padded), own), type);
}

void hideOperand(Use &operand) {
  IRBuilder<> b(cast<Instruction>(operand.getUser()));
  operand.set(hide(b, operand));
}

void hideResult(Instruction &instruction) {
  SmallVector<Use *> uses(make_pointer_range(instruction.uses()));
  IRBuilder<> b(instruction.getNextNode());
  Value *hidden = hide(b, &instruction);
  for (Use *use : uses)
    use->set(hidden);
}

Value *buildVector(IRBuilder<> &b, FixedVectorType *type, function_ref<Value *(unsigned)> lane) {
  Value *result = PoisonValue::get(type);
  for (unsigned number : seq(type->getNumElements()))
    result = b.CreateInsertElement(result, lane(number), number);
  return result;
}

void replace(Instruction &instruction, Value *value) {
  instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

bool isCallOf(const Value &value, ArrayRef<Intrinsic::ID> intrinsics) {
  const auto *call = dyn_cast<IntrinsicInst>(&value);
  return call && is_contained(intrinsics, call->getIntrinsicID());
}

bool callsAny(Function &function, ArrayRef<Intrinsic::ID> intrinsics) {
  return any_of(instructions(function),
                [&](Instruction &instruction) { return isCallOf(instruction, intrinsics); });
}

static StringRef featuresOf(const Function &function) {
  return function.getFnAttribute("target-features").getValueAsString();
}

void switchOff(Function &function, StringRef feature) {
  function.addFnAttr("target-features", (featuresOf(function) + ",-" + feature).str());
}

bool isSwitchedOff(const Function &function, StringRef feature) {
  return is_contained(split(featuresOf(function), ','), ("-" + feature).str());
}

} // namespace hrx
