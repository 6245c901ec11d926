#include "hrx/Artifact/ArgumentType.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hrx {

static constexpr ArgumentType types[] = {
    {"buffer", ArgumentType::Buffer, 64},
    {"index", ArgumentType::Index, 64},
    {"offset", ArgumentType::Offset, 64},
    {"i1", ArgumentType::Signless, 1},
    {"i8", ArgumentType::Signless, 8},
    {"i16", ArgumentType::Signless, 16},
    {"i32", ArgumentType::Signless, 32},
    {"i64", ArgumentType::Signless, 64},
    {"f8E4M3", ArgumentType::Float, 8, 3, /*hasInfinity=*/false},
    {"f8E5M2", ArgumentType::Float, 8, 2},
    {"f16", ArgumentType::Float, 16, 10},
    {"bf16", ArgumentType::Float, 16, 7},
    {"f32", ArgumentType::Float, 32, 23},
    {"f64", ArgumentType::Float, 64, 52},
};

const ArgumentType *findArgumentType(std::string_view name) {
  const ArgumentType *found = std::ranges::find(types, name, &ArgumentType::name);
  return found == std::end(types) ? nullptr : found;
}

namespace {
struct FloatLayout {
  explicit FloatLayout(const ArgumentType &type)
      : sign(uint64_t{1} << (type.bits - 1)), one(uint64_t{1} << type.fractionBits),
        minExponent(2 - (1 << (type.bits - type.fractionBits - 2))),
        overflow(type.hasInfinity ? sign - one : sign - 1) {}

  uint64_t sign;
  /// The significand's implicit bit.
  uint64_t one;
  int minExponent;
  /// The lowest magnitude that is not a finite number.
  uint64_t overflow;
};
} // namespace

uint64_t encodeFloat(const ArgumentType &type, double value) {
  if (type.bits == 64)
    return std::bit_cast<uint64_t>(value);
  FloatLayout layout(type);
  uint64_t sign = std::signbit(value) ? layout.sign : 0;
  if (std::isnan(value))
    return sign | layout.overflow | layout.one >> 1;
  if (std::isinf(value))
    return sign | layout.overflow;
  int exponent = std::max(std::ilogb(value), layout.minExponent);
  auto significand =
      static_cast<uint64_t>(roundeven(std::ldexp(std::fabs(value), type.fractionBits - exponent)));
  // The implicit bit, and a carry out of the rounding, both add to the exponent field.
  return sign |
         std::min((exponent - layout.minExponent) * layout.one + significand, layout.overflow);
}

double decodeFloat(const ArgumentType &type, uint64_t bits) {
  FloatLayout layout(type);
  uint64_t magnitude = bits & (layout.sign - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < layout.overflow) {
    int scale = std::max(static_cast<int>(magnitude / layout.one) - 1, 0);
    value = std::ldexp(static_cast<double>(magnitude - scale * layout.one),
                       scale + layout.minExponent - type.fractionBits);
  } else if (magnitude == layout.overflow && type.hasInfinity) {
    value = std::numeric_limits<double>::infinity();
  }
  return bits & layout.sign ? -value : value;
}

} // namespace hrx
