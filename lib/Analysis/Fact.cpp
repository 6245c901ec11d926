#include "hrx/Analysis/Fact.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace hrx {

using Wide = __int128;

Fact Fact::exactly(int64_t value) {
  return {.min = value,
          .max = value,
          .divisor = llvm::AbsoluteValue(value),
          .powerOfTwo = value > 0 && llvm::isPowerOf2_64(value)};
}

Fact Fact::any(Type type) {
  if (type.isInteger(1))
    return {0, 1};
  if (auto integer = dyn_cast<IntegerType>(type))
    return {llvm::minIntN(integer.getWidth()), llvm::maxIntN(integer.getWidth())};
  return {};
}

Fact Fact::either(const Fact &other) const {
  return {std::min(min, other.min),
          std::max(max, other.max),
          std::gcd(divisor, other.divisor),
          powerOfTwo && other.powerOfTwo,
          notNan && other.notNan,
          notInf && other.notInf,
          std::gcd(offsetDivisor, other.offsetDivisor)};
}

static Wide roundDown(Wide value, Wide multiple) {
  return value - ((value % multiple) + multiple) % multiple;
}

Fact Fact::both(const Fact &other) const {
  if (divisor == 0)
    return *this;
  Wide low = std::max(min, other.min), high = std::min(max, other.max);
  uint64_t factor = other.divisor / std::gcd(divisor, other.divisor);
  Wide common = factor > INT64_MAX / divisor ? divisor : divisor * factor;
  if (common > 1) {
    low = -roundDown(-low, common);
    high = roundDown(high, common);
  }
  if (low > high)
    return *this;
  if (low == high)
    return exactly(int64_t(low));
  return {int64_t(low),           int64_t(high),
          uint64_t(common),       powerOfTwo || other.powerOfTwo,
          notNan || other.notNan, notInf || other.notInf};
}

/// Wrapping loses the range, and every divisor but the powers of two.
static Fact wrapped(Wide min, Wide max, unsigned __int128 divisor, Type type) {
  Fact limits = Fact::any(type);
  if (min >= limits.min && max <= limits.max)
    return min == max ? Fact::exactly(int64_t(min))
                      : Fact{int64_t(min), int64_t(max), uint64_t(divisor)};
  unsigned zeros = llvm::countr_zero(uint64_t(divisor));
  limits.divisor = uint64_t(1) << std::min(zeros, type.getIntOrFloatBitWidth() - 1);
  return limits;
}

Fact Fact::sum(const Fact &a, const Fact &b, Type type) {
  return wrapped(Wide(a.min) + b.min, Wide(a.max) + b.max, std::gcd(a.divisor, b.divisor), type);
}

Fact Fact::difference(const Fact &a, const Fact &b, Type type) {
  return wrapped(Wide(a.min) - b.max, Wide(a.max) - b.min, std::gcd(a.divisor, b.divisor), type);
}

Fact Fact::product(const Fact &a, const Fact &b, Type type) {
  auto [min, max] = std::minmax(
      {Wide(a.min) * b.min, Wide(a.min) * b.max, Wide(a.max) * b.min, Wide(a.max) * b.max});
  Fact result = wrapped(min, max, static_cast<unsigned __int128>(a.divisor) * b.divisor, type);
  result.powerOfTwo |= a.powerOfTwo && b.powerOfTwo && result.min > 0;
  return result;
}

static ConstantIntRanges toRanges(const Fact &fact, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  bool isSigned = width != 1;
  return ConstantIntRanges::range(APInt(width, fact.min, isSigned),
                                  APInt(width, fact.max, isSigned), isSigned);
}

static Fact upstreamRange(Operation *op, ArrayRef<Fact> operands) {
  SmallVector<ConstantIntRanges, 2> ranges;
  for (auto [fact, type] : llvm::zip(operands, op->getOperandTypes()))
    ranges.push_back(toRanges(fact, type));
  Fact result = Fact::any(op->getResult(0).getType());
  cast<InferIntRangeInterface>(op).inferResultRanges(
      ranges, [&](Value value, const ConstantIntRanges &range) {
        if (value.getType().isInteger(1))
          result = {int64_t(range.umin().getZExtValue()), int64_t(range.umax().getZExtValue())};
        else
          result = {range.smin().getSExtValue(), range.smax().getSExtValue()};
      });
  return result;
}

static uint64_t powerOfTwoIn(uint64_t divisor) { return divisor & (0 - divisor); }

/// A divisor of the result of an op whose range upstream infers.
static uint64_t inferDivisor(Operation *op, ArrayRef<Fact> x, const Fact &range) {
  auto dividedBy = [&](int64_t by) -> uint64_t {
    return by > 0 && x[0].min >= 0 && x[0].divisor % by == 0 ? x[0].divisor / by : 1;
  };
  return TypeSwitch<Operation *, uint64_t>(op)
      .Case<arith::DivUIOp, arith::DivSIOp>(
          [&](auto) { return dividedBy(x[1].constant().value_or(0)); })
      .Case<arith::ShRUIOp, arith::ShRSIOp>([&](auto) {
        return x[1].constant() && x[1].within(0, 62) ? dividedBy(int64_t(1) << x[1].min) : 1;
      })
      .Case<arith::RemUIOp, arith::RemSIOp>([&](auto) -> uint64_t {
        if (x[0].min < 0 || x[1].min <= 0)
          return 1;
        bool isExact = x[1].constant() && x[0].divisor % x[1].divisor == 0;
        return isExact ? 0 : std::gcd(x[0].divisor, x[1].divisor);
      })
      .Case<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
          [&](auto) { return std::gcd(x[0].divisor, x[1].divisor); })
      .Case<arith::OrIOp, arith::XOrIOp>(
          [&](auto) { return powerOfTwoIn(x[0].divisor | x[1].divisor); })
      .Case([&](arith::AndIOp) {
        return std::max(powerOfTwoIn(x[0].divisor), powerOfTwoIn(x[1].divisor));
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>([&](auto) {
        bool keepsValue = range.min == x[0].min && range.max == x[0].max;
        return keepsValue ? x[0].divisor : powerOfTwoIn(x[0].divisor);
      })
      .Default(uint64_t(1));
}

Fact inferArithmetic(Operation *op, ArrayRef<Fact> x) {
  Type type = op->getResult(0).getType();
  Fact unknown = Fact::any(type);
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return unknown;
  int64_t width = type.getIntOrFloatBitWidth();
  return TypeSwitch<Operation *, Fact>(op)
      .Case([&](arith::AddIOp) { return Fact::sum(x[0], x[1], type); })
      .Case([&](arith::SubIOp) { return Fact::difference(x[0], x[1], type); })
      .Case([&](arith::MulIOp) { return Fact::product(x[0], x[1], type); })
      .Case([&](arith::ShLIOp) {
        if (!x[1].within(0, width - 2))
          return unknown;
        int64_t least = int64_t(1) << x[1].min;
        return Fact::product(x[0], {least, int64_t(1) << x[1].max, uint64_t(least), true}, type);
      })
      .Case<math::CountLeadingZerosOp, math::CountTrailingZerosOp, math::CtPopOp>(
          [&](auto) { return Fact{0, width}; })
      .Case<arith::DivUIOp, arith::DivSIOp, arith::RemUIOp, arith::RemSIOp, arith::ShRUIOp,
            arith::ShRSIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
            arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::ExtSIOp, arith::ExtUIOp,
            arith::TruncIOp, arith::CmpIOp>([&](auto) {
        Fact range = upstreamRange(op, x);
        uint64_t divisor = inferDivisor(op, x, range);
        return range.both(divisor == 0 ? Fact::exactly(0) : Fact{.divisor = divisor});
      })
      .Default(unknown);
}

} // namespace hrx
