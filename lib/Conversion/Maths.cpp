// Accurate functions call the device library. With `afn`, and for the logistic function, the
// hardware's approximations stand in. docs/reference/numerics.md gives the bounds.
#include "LaneByLane.h"
#include "Numerics.h"

#include <numbers>

namespace hrx {

using arith::FastMathFlags;
using Fast = InstructionSet::Fast;
using loom::SpecialFunction;
using std::numbers::ln10, std::numbers::ln2, std::numbers::log2e, std::numbers::pi;

namespace {
/// Functions of one lane, which is an f32 or an f64.
struct ScalarMaths {
  Value library(StringRef function, ValueRange x) { return instructions.callLibrary(function, x); }
  Value hardware(Fast function, ValueRange x) { return instructions.approximate(function, x); }

  Value times(Value x, double factor) {
    return b.make<arith::MulFOp>(x, b.floating(x.getType(), factor));
  }

  Value plus(Value x, double term) {
    return b.make<arith::AddFOp>(x, b.floating(x.getType(), term));
  }

  Value exponential(Value x, double scale) {
    if (x.getType().isF64())
      return library("exp", times(x, scale));
    return hardware(Fast::Exp2, times(x, scale * log2e));
  }

  Value logarithm(Value x, double base2Factor) {
    return times(hardware(Fast::Log2, x), base2Factor);
  }

  Value logistic(Value x) {
    Value denominator = plus(exponential(x, -1), 1);
    if (x.getType().isF64())
      return b.make<arith::DivFOp>(b.floating(x.getType(), 1), denominator);
    return hardware(Fast::Reciprocal, denominator);
  }

  Value special(SpecialFunction function, Value x, bool approximate);

  Emitter &b;
  InstructionSet &instructions;
};
} // namespace

Value ScalarMaths::special(SpecialFunction function, Value x, bool approximate) {
  bool isFast = approximate && !x.getType().isF64();
  switch (function) {
  case SpecialFunction::Logistic:
    return logistic(x);
  case SpecialFunction::Softplus: {
    // max(x, 0) + ln(1 + e^-|x|), which cannot overflow.
    Value magnitude = b.make<math::AbsFOp>(x);
    Value excess = isFast ? logarithm(plus(exponential(magnitude, -1), 1), ln2)
                          : library("log1p", library("exp", times(magnitude, -1)));
    return b.make<arith::AddFOp>(b.make<arith::MaxNumFOp>(x, b.floating(x.getType(), 0)), excess);
  }
  case SpecialFunction::GeluErf: {
    // 1 + erf(u) is cheaper than erfc(-u), but cancels to nothing in the negative tail.
    double scale = 1 / std::numbers::sqrt2;
    Value gate =
        isFast ? plus(library("erf", times(x, scale)), 1) : library("erfc", times(x, -scale));
    return b.make<arith::MulFOp>(times(x, 0.5), gate);
  }
  case SpecialFunction::GeluTanh: {
    // (1 + tanh(u)) / 2 is logistic(2u).
    double slope = 2 * std::sqrt(2 / pi);
    Value factor =
        b.make<math::FmaOp>(b.make<arith::MulFOp>(x, x), b.floating(x.getType(), 0.044715 * slope),
                            b.floating(x.getType(), slope));
    return b.make<arith::MulFOp>(x, logistic(b.make<arith::MulFOp>(x, factor)));
  }
  case SpecialFunction::SinTurns:
  case SpecialFunction::CosTurns:
    bool isSine = function == SpecialFunction::SinTurns;
    if (isFast)
      return hardware(isSine ? Fast::SinTurns : Fast::CosTurns, x);
    // Doubling could overflow a number that is an even count of half turns as it stands.
    Value isHuge = b.make<arith::CmpFOp>(arith::CmpFPredicate::OGT, b.make<math::AbsFOp>(x),
                                         b.floating(x.getType(), 0x1p60));
    return library(isSine ? "sinpi" : "cospi", b.select(isHuge, x, times(x, 2)));
  }
  llvm_unreachable("unknown function");
}

/// An f32 x * y + z for bf16 operands. An inexact result has its last bit set, so that rounding it
/// again to bf16 is as good as rounding once.
static Value fusedToOdd(Emitter &b, ValueRange x) {
  Value rounded = b.make<math::FmaOp>(x[0], x[1], x[2]);
  Value error =
      b.make<arith::AddFOp>(b.make<math::FmaOp>(x[0], x[1], b.make<arith::NegFOp>(rounded)), x[2]);
  Value bits = b.reinterpret(rounded, b.getI32Type());
  Value signsDiffer = b.make<arith::XOrIOp>(bits, b.reinterpret(error, b.getI32Type()));
  Value odd = b.make<arith::OrIOp>(b.sub(bits, b.shiftRight(signsDiffer, 31)), b.i32(1));
  Value isInexact =
      b.make<arith::CmpFOp>(arith::CmpFPredicate::ONE, error, b.floating(error.getType(), 0));
  return b.select(isInexact, b.reinterpret(odd, rounded.getType()), rounded);
}

template <Fast function> static Value inHardware(ScalarMaths &m, ValueRange x) {
  return m.hardware(function, x);
}

namespace {
struct MathsRow {
  StringLiteral op;
  /// Empty where LLVM's own expansion is exact.
  StringLiteral library;
  /// For f32 under `afn`.
  Value (*fast)(ScalarMaths &, ValueRange) = nullptr;
};
} // namespace

static constexpr MathsRow mathsRows[] = {
    {"math.exp", "exp", [](ScalarMaths &m, ValueRange x) { return m.exponential(x[0], 1); }},
    {"math.exp2", "exp2", inHardware<Fast::Exp2>},
    {"math.log", "log", [](ScalarMaths &m, ValueRange x) { return m.logarithm(x[0], ln2); }},
    {"math.log2", "log2", inHardware<Fast::Log2>},
    {"math.log10", "log10",
     [](ScalarMaths &m, ValueRange x) { return m.logarithm(x[0], ln2 / ln10); }},
    {"math.powf", "pow", inHardware<Fast::Power>},
    {"math.sqrt", "", inHardware<Fast::Sqrt>},
    {"math.rsqrt", "rsqrt", inHardware<Fast::Rsqrt>},
    {"math.sin", "sin", inHardware<Fast::Sin>},
    {"math.cos", "cos", inHardware<Fast::Cos>},
    {"math.tanh", "tanh",
     [](ScalarMaths &m, ValueRange x) {
       return m.plus(m.times(m.logistic(m.times(x[0], 2)), 2), -1);
     }},
    {"math.expm1", "expm1"},
    {"math.log1p", "log1p"},
    {"math.cbrt", "cbrt"},
    {"math.erf", "erf"},
    {"math.erfc", "erfc"},
    {"math.tan", "tan"},
    {"math.asin", "asin"},
    {"math.acos", "acos"},
    {"math.atan", "atan"},
    {"math.atan2", "atan2"},
    {"math.sinh", "sinh"},
    {"math.cosh", "cosh"},
    {"math.asinh", "asinh"},
    {"math.acosh", "acosh"},
    {"math.atanh", "atanh"},
    {"arith.remf", "fmod"},
};

Value lowerMaths(Emitter &b, InstructionSet &instructions, Operation *op, LaneByLane &lanes) {
  ScalarMaths maths{b, instructions};
  if (auto special = dyn_cast<loom::SpecialOp>(op))
    return lanes.apply(b, op, [&](ValueRange x) {
      return maths.special(special.getFunction(), x[0], special.getApproximate());
    });
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (!flagged)
    return {};
  FastMathFlags flags = flagged.getFastMathFlagsAttr() ? flagged.getFastMathFlagsAttr().getValue()
                                                       : FastMathFlags::none;
  auto allows = [&](FastMathFlags flag) {
    return bitEnumContainsAll(flags, flag) && !getElementTypeOrSelf(op->getResult(0)).isF64();
  };
  if (isa<arith::DivFOp>(op) && allows(FastMathFlags::arcp))
    return lanes.apply(b, op, [&](ValueRange x) {
      return b.make<arith::MulFOp>(x[0], maths.hardware(Fast::Reciprocal, x[1]), flags);
    });
  if (isa<math::FmaOp>(op) && getElementTypeOrSelf(op->getResult(0)).isBF16() &&
      flags == FastMathFlags::none)
    return lanes.apply(b, op, [&](ValueRange x) { return fusedToOdd(b, x); });

  const MathsRow *row = llvm::find_if(
      mathsRows, [&](const MathsRow &each) { return each.op == op->getName().getStringRef(); });
  if (row == std::end(mathsRows))
    return {};
  if (row->fast && allows(FastMathFlags::afn))
    return lanes.apply(b, op, [&](ValueRange x) { return row->fast(maths, x); });
  if (row->library.empty())
    return {};
  return lanes.apply(b, op, [&](ValueRange x) { return maths.library(row->library, x); });
}

} // namespace hrx
