#include "hrx/Support/DataType.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hrx {

static constexpr DataType types[] = {
    {"index", DataType::Index, 64},
    {"offset", DataType::Offset, 64},
    {"i1", DataType::Signless, 1, "b1"},
    {"i8", DataType::Signless, 8, "i1"},
    {"i16", DataType::Signless, 16, "i2"},
    {"i32", DataType::Signless, 32, "i4"},
    {"i64", DataType::Signless, 64, "i8"},
    {"u8", DataType::Unsigned, 8, "u1"},
    {"u16", DataType::Unsigned, 16, "u2"},
    {"u32", DataType::Unsigned, 32, "u4"},
    {"u64", DataType::Unsigned, 64, "u8"},
    {"f16", DataType::Float, 16, "f2", 10},
    {"f32", DataType::Float, 32, "f4", 23},
    {"f64", DataType::Float, 64, "f8", 52},
    {"bf16", DataType::Float, 16, "u2", 7},
    {"f8E4M3", DataType::Float, 8, "u1", 3, /*hasInfinity=*/false},
    {"f8E5M2", DataType::Float, 8, "u1", 2},
};

std::span<const DataType> scalarTypes() { return types; }

const DataType *findScalarType(std::string_view name) {
  const DataType *found = std::ranges::find(types, name, &DataType::name);
  return found == std::end(types) ? nullptr : found;
}

namespace {
struct FloatLayout {
  explicit FloatLayout(const DataType &type)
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

uint64_t encodeFloat(const DataType &type, double value) {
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

double decodeFloat(const DataType &type, uint64_t bits) {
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
