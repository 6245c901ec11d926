#include "NumberFormats.h"

namespace hrx {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

static Type floatType(Emitter &b, Format format) {
  if (format.bits == 16)
    return format.kind == Format::BFloat ? b.getBF16Type() : b.getF16Type();
  return format.bits == 64 ? b.getF64Type() : b.getF32Type();
}

static loom::Float8Format float8Format(Format format) {
  return format.kind == Format::E4M3 ? loom::Float8Format::E4M3 : loom::Float8Format::E5M2;
}

unsigned carrierBits(Format format) {
  return std::max<unsigned>(8, llvm::PowerOf2Ceil(format.bits));
}

static int64_t infinityCode(Format format) {
  return (int64_t(1) << (format.bits - 1)) - (int64_t(1) << format.fractionBits);
}

/// The fields are put where a wider float has them, and a product corrects the bias.
static Value widenSmallFloat(Emitter &b, Value codes, Format format) {
  bool fitsHalf = format.bits - 1 - format.fractionBits < 5;
  unsigned bits = fitsHalf ? 16 : 32;
  int fractionBits = fitsHalf ? 10 : 23, bias = fitsHalf ? 15 : 127;
  Type floats = loom::withElement(codes.getType(), fitsHalf ? b.getF16Type() : b.getF32Type());
  int64_t signBit = int64_t(1) << (format.bits - 1);
  Value wide = b.resize(codes, bits);
  Value word = b.make<arith::OrIOp>(
      b.shiftLeft(b.mask(wide, signBit - 1), fractionBits - format.fractionBits),
      b.shiftLeft(b.mask(wide, signBit), bits - format.bits));
  Value number = b.make<arith::MulFOp>(b.reinterpret(word, floats),
                                       b.floating(floats, std::ldexp(1.0, bias - format.bias)));
  if (format.kind == Format::Finite)
    return number;
  if (format.kind == Format::SmallIeee) {
    Value isSpecial =
        b.compare(CmpIPredicate::uge, b.mask(wide, signBit - 1), infinityCode(format));
    Value topExponent = b.integer(word.getType(), int64_t(2 * bias + 1) << fractionBits);
    return b.select(isSpecial, b.reinterpret(b.make<arith::OrIOp>(word, topExponent), floats),
                    number);
  }
  return b.select(b.compare(CmpIPredicate::eq, wide, signBit), b.floating(floats, NAN), number);
}

/// Rounds f32 or f64 to nearest even. A format with no infinity saturates.
static Value narrowSmallFloat(Emitter &b, Value value, Format format) {
  Type floats = value.getType();
  auto source = cast<FloatType>(getElementTypeOrSelf(floats));
  unsigned bits = source.getWidth();
  int fractionBits = int(source.getFPMantissaWidth()) - 1;
  int dropped = fractionBits - format.fractionBits;
  int bias = llvm::APFloat::semanticsMaxExponent(source.getFloatSemantics());
  Type words = loom::withElement(floats, b.getIntegerType(bits));
  int64_t signBit = int64_t(1) << (format.bits - 1);
  int maxExponent = int((signBit - 1) >> format.fractionBits) - format.bias;
  // Infinity has the code that the next power of two would have.
  double largest =
      std::ldexp(format.kind == Format::SmallIeee ? 1 : 2 - std::ldexp(1.0, -format.fractionBits),
                 maxExponent);
  Value magnitude =
      b.combine(loom::Combiner::MinNumF, b.make<math::AbsFOp>(value), b.floating(floats, largest));
  // Adding a power of two whose last place is the format's has the adder round.
  Value exponent = b.make<arith::MaxUIOp>(
      b.mask(b.reinterpret(magnitude, words), int64_t(2 * bias + 1) << fractionBits),
      b.integer(words, int64_t(bias + 1 - format.bias) << fractionBits));
  Value anchor = b.reinterpret(b.add(exponent, int64_t(dropped) << fractionBits), floats);
  Value rounded = b.make<arith::SubFOp>(b.make<arith::AddFOp>(magnitude, anchor), anchor);
  Value rebiased =
      b.make<arith::MulFOp>(rounded, b.floating(floats, std::ldexp(1.0, format.bias - bias)));
  Value code = b.shiftRight(b.reinterpret(rebiased, words), dropped);
  Value sign = b.mask(b.shiftRight(b.reinterpret(value, words), bits - format.bits), signBit);
  Value whole = b.make<arith::OrIOp>(code, sign);
  Value isNan = b.make<arith::CmpFOp>(CmpFPredicate::UNO, value, value);
  if (format.kind == Format::UnsignedZero)
    whole = b.select(isNan, b.integer(words, signBit),
                     b.select(b.compare(CmpIPredicate::eq, code, 0), code, whole));
  if (format.kind == Format::SmallIeee)
    whole = b.select(isNan, b.make<arith::OrIOp>(sign, b.integer(words, signBit - 1)), whole);
  return b.resize(whole, 8);
}

Value valuesOfCodes(Emitter &b, Value codes, Format format, Type element) {
  auto of = [&](Type scalar) { return loom::withElement(codes.getType(), scalar); };
  if (format.isInteger()) {
    bool isSigned = format.kind != Format::Unsigned;
    if (format.kind == Format::Excess)
      codes = b.add(codes, -(int64_t(1) << (format.bits - 1)));
    if (isa<IntegerType>(element))
      return b.resize(codes, element.getIntOrFloatBitWidth(), isSigned);
    return isSigned ? Value(b.make<arith::SIToFPOp>(of(element), codes))
                    : b.make<arith::UIToFPOp>(of(element), codes);
  }
  Type singles = of(b.getF32Type());
  Value number;
  if (format.kind == Format::Ieee || format.kind == Format::BFloat) {
    number = b.reinterpret(codes, of(floatType(b, format)));
  } else if (format.kind == Format::E4M3 || format.kind == Format::E5M2) {
    number = b.make<loom::Float8ExtendOp>(singles, float8Format(format), codes);
  } else if (format.kind == Format::ExponentOnly) {
    // The least power, 2^-127, is a subnormal f32.
    Value word = b.shiftLeft(b.resize(codes, 32), 23);
    word = b.make<arith::MaxUIOp>(word, b.integer(word.getType(), 1 << 22));
    number = b.select(b.compare(CmpIPredicate::eq, codes, -1), b.floating(singles, NAN),
                      b.reinterpret(word, singles));
  } else {
    number = widenSmallFloat(b, codes, format);
  }
  return b.convertFloat(number, element);
}

Value codesOfValues(Emitter &b, Value values, Format format) {
  Type floats = values.getType();
  Type codes = loom::withElement(floats, b.getIntegerType(carrierBits(format)));
  int64_t half = int64_t(1) << (std::min(format.bits, 32U) - 1);
  if (format.isInteger()) {
    if (isa<FloatType>(getElementTypeOrSelf(floats))) {
      // An f32 cannot hold the bounds of a 32-bit integer.
      bool isWide = format.bits > 24 || getElementTypeOrSelf(floats).isF64();
      values = b.convertFloat(values, isWide ? b.getF64Type() : b.getF32Type());
      auto bound = [&](int64_t limit) { return b.floating(values.getType(), double(limit)); };
      int64_t least = format.kind == Format::Unsigned ? 0 : -half;
      Value clamped = b.combine(loom::Combiner::MinNumF,
                                b.combine(loom::Combiner::MaxNumF, values, bound(least)),
                                bound(least + 2 * half - 1));
      clamped =
          b.select(b.make<arith::CmpFOp>(CmpFPredicate::UNO, values, values), bound(0), clamped);
      values =
          b.make<arith::FPToSIOp>(loom::withElement(floats, b.getIntegerType(isWide ? 64 : 32)),
                                  b.make<math::RoundEvenOp>(clamped));
    }
    values = b.resize(values, carrierBits(format), format.kind != Format::Unsigned);
    return format.kind == Format::Excess ? b.add(values, half) : values;
  }
  if (format.kind == Format::Ieee || format.kind == Format::BFloat)
    return b.reinterpret(b.convertFloat(values, floatType(b, format)), codes);
  if (!getElementTypeOrSelf(floats).isF64())
    values = b.convertFloat(values, b.getF32Type());
  if (format.kind == Format::E4M3 || format.kind == Format::E5M2)
    return b.make<loom::Float8NarrowOp>(codes, float8Format(format), values);
  return narrowSmallFloat(b, values, format);
}

} // namespace hrx
