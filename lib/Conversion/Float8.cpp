// Conversions of the 8-bit floats, in integer arithmetic.
#include "Numerics.h"

namespace hrx {

using arith::CmpIPredicate;
using loom::Float8Format;

Value lowerFloat8(Emitter &b, loom::Float8ExtendOp op) {
  Type halves = loom::withElement(op.getType(), b.getF16Type());
  Value code = b.resize(op.getValue(), 16, /*isSigned=*/true);
  // E5M2 is the high byte of an f16.
  if (op.getFormat() == Float8Format::E5M2)
    return b.convertFloat(b.reinterpret(b.shiftLeft(code, 8), halves), b.getF32Type());
  // E4M3 is an f16 whose top exponent bit is clear, but for a bias that is less by 8.
  Value half = b.reinterpret(b.mask(b.shiftLeft(code, 7), 0xBF80), halves);
  Value number =
      b.make<arith::MulFOp>(b.convertFloat(half, b.getF32Type()), b.floating(op.getType(), 256));
  return b.select(b.compare(CmpIPredicate::eq, b.mask(code, 0x7F), 0x7F),
                  b.floating(op.getType(), NAN), number);
}

Value lowerFloat8(Emitter &b, loom::Float8NarrowOp op) {
  bool isE4M3 = op.getFormat() == Float8Format::E4M3;
  int fractionBits = isE4M3 ? 3 : 2, bias = isE4M3 ? 7 : 15;
  // E4M3 saturates at its largest number; E5M2 overflows to infinity.
  int64_t overflowCode = isE4M3 ? 0x7E : 0x7C, nanCode = 0x7F;

  Value value = op.getValue();
  Type floats = value.getType();
  auto source = cast<FloatType>(getElementTypeOrSelf(floats));
  unsigned bits = source.getWidth();
  int sourceFractionBits = int(source.getFPMantissaWidth()) - 1;
  int64_t sourceBias = llvm::APFloat::semanticsMaxExponent(source.getFloatSemantics());
  Type words = loom::withElement(floats, b.getIntegerType(bits));
  Value magnitude = b.make<math::AbsFOp>(value);

  // Rounds to nearest even by adding just under a half, and one more if the kept part is odd.
  int dropped = sourceFractionBits - fractionBits;
  Value word = b.reinterpret(magnitude, words);
  Value rounded =
      b.add(b.add(word, (int64_t(1) << (dropped - 1)) - 1), b.mask(b.shiftRight(word, dropped), 1));
  Value normal = b.add(b.shiftRight(rounded, dropped), -((sourceBias - bias) << fractionBits));
  normal = b.make<arith::MinUIOp>(normal, b.integer(words, overflowCode));

  // Adding a power of two whose last place is the smallest subnormal has the adder round.
  Value anchor = b.floating(floats, std::ldexp(1.0, 1 - bias - fractionBits + sourceFractionBits));
  Value subnormal = b.reinterpret(b.make<arith::AddFOp>(magnitude, anchor), words);
  Value isSubnormal = b.make<arith::CmpFOp>(arith::CmpFPredicate::OLT, magnitude,
                                            b.floating(floats, std::ldexp(1.0, 1 - bias)));

  Value code = b.select(b.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, value, value),
                        b.integer(words, nanCode), b.select(isSubnormal, subnormal, normal));
  Value sign = b.mask(b.shiftRight(b.reinterpret(value, words), bits - 8), 0x80);
  return b.resize(b.make<arith::OrIOp>(code, sign), 8);
}

} // namespace hrx
