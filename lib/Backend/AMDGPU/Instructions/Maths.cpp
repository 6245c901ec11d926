// ocml, the transcendental unit, and dot products.
#include "AMDGPUInstructions.h"

#include "llvm/Support/FormatVariadic.h"

#include <numbers>

namespace hrx {

Value AMDGPUInstructions::callLibrary(StringRef function, ValueRange x) {
  unsigned bits = x[0].getType().getIntOrFloatBitWidth();
  return callExternal(b, llvm::formatv("__ocml_{0}_f{1}", function, bits).str(), x);
}

Value AMDGPUInstructions::approximate(Fast function, ValueRange x) {
  Type type = x[0].getType();
  auto unit = [&](StringRef name, Value operand) { return amdgcn(b, name, type, operand); };
  auto turns = [&]() -> Value {
    return b.make<arith::MulFOp>(x[0], b.floating(type, 0.5 / std::numbers::pi));
  };
  switch (function) {
  case Fast::Exp2:
    return unit("exp2", x[0]);
  case Fast::Log2:
    return unit("log", x[0]);
  case Fast::Power:
    // In this product zero times infinity is zero, which makes 0^0 and 1^inf one at no cost.
    return unit("exp2", amdgcn(b, "fmul.legacy", type, {x[1], unit("log", x[0])}));
  case Fast::Reciprocal:
    return unit("rcp", x[0]);
  case Fast::Sqrt:
    return unit("sqrt", x[0]);
  case Fast::Rsqrt:
    return unit("rsq", x[0]);
  case Fast::Sin:
    return unit("sin", turns());
  case Fast::Cos:
    return unit("cos", turns());
  case Fast::SinTurns:
    return unit("sin", x[0]);
  case Fast::CosTurns:
    return unit("cos", x[0]);
  }
  llvm_unreachable("unknown function");
}

Value AMDGPUInstructions::integerDot(loom::IntegerDotOp op) {
  unsigned fields = 32 / op.getBits();
  if (features.hasMixedSignDot)
    return amdgcn(b, "sudot" + Twine(fields), op.getType(),
                  {truthValue(b, op.getLhsSigned()), op.getLhs(), truthValue(b, op.getRhsSigned()),
                   op.getRhs(), op.getSum(), truthValue(b, false)});
  auto dot = [&](bool isSigned, Value lhs, Value rhs, Value sum) {
    return amdgcn(b, (isSigned ? "sdot" : "udot") + Twine(fields), op.getType(),
                  {lhs, rhs, sum, truthValue(b, false)});
  };
  if (op.getLhsSigned() == op.getRhsSigned())
    return dot(op.getLhsSigned(), op.getLhs(), op.getRhs(), op.getSum());
  // An unsigned field is the signed one with its top bit flipped, less the lowest signed value.
  Value withSign = op.getLhsSigned() ? op.getLhs() : op.getRhs();
  Value without = op.getLhsSigned() ? op.getRhs() : op.getLhs();
  Value lowest = b.i32(int32_t(op.getBits() == 8 ? 0x80808080 : 0x88888888));
  return b.sub(dot(true, b.make<arith::XOrIOp>(without, lowest), withSign, op.getSum()),
               dot(true, lowest, withSign, b.i32(0)));
}

Value AMDGPUInstructions::floatDot(loom::FloatDotOp op) {
  bool isHalf = getElementTypeOrSelf(op.getLhs()).isF16();
  if (!(isHalf ? features.hasF16Dot : features.hasBf16Dot))
    return {};
  return amdgcn(b, isHalf ? "fdot2" : "fdot2.f32.bf16", op.getType(),
                {op.getLhs(), op.getRhs(), op.getSum(), truthValue(b, false)});
}

} // namespace hrx
