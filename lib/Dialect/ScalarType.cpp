#include "hrx/Dialect/ScalarType.h"

#include <charconv>

namespace hrx::loom {

using llvm::APFloatBase;

static constexpr ScalarType scalarTypes[] = {
    {"index", Index, 64},
    {"f32", Float, 32, APFloatBase::IEEEsingle},
    {"i32", Integer, 32},
    {"offset", Offset, 64},
    {"i1", Integer, 1},
    {"i8", Integer, 8},
    {"i16", Integer, 16},
    {"i64", Integer, 64},
    {"f16", Float, 16, APFloatBase::IEEEhalf},
    {"bf16", Float, 16, APFloatBase::BFloat},
    {"f64", Float, 64, APFloatBase::IEEEdouble},
    {"f8E4M3", Float8, 8, APFloatBase::Float8E4M3FN},
    {"f8E5M2", Float8, 8, APFloatBase::Float8E5M2},
};

const ScalarType *ScalarType::named(StringRef name) {
  for (const ScalarType &type : scalarTypes)
    if (type.name == name)
      return &type;
  return nullptr;
}

Type ScalarType::lower(MLIRContext *context) const {
  Builder builder(context);
  if (kind != Float)
    return builder.getIntegerType(bits);
  if (bits == 16)
    return name == "f16" ? builder.getF16Type() : builder.getBF16Type();
  return bits == 32 ? builder.getF32Type() : builder.getF64Type();
}

static APFloat roundTo(const llvm::fltSemantics &semantics, double exact) {
  APFloat number(exact);
  bool inexact = false;
  number.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
  // A format without infinities saturates.
  if (number.isNaN() && !std::isnan(exact))
    return APFloat::getLargest(semantics, exact < 0);
  return number;
}

TypedAttr ScalarType::constant(Attribute literal) const {
  Type type = lower(literal.getContext());
  std::optional<int64_t> integer = integerValue(literal);
  if (isa<BoolAttr>(literal) && bits != 1)
    return {};
  if (is(AnyFloat)) {
    auto number = dyn_cast<FloatAttr>(literal);
    if (!number && !integer)
      return {};
    APFloat rounded = roundTo(semantics(), number ? number.getValueAsDouble() : double(*integer));
    if (kind == Float8)
      return IntegerAttr::get(type, rounded.bitcastToAPInt());
    return FloatAttr::get(type, rounded);
  }
  if (!integer || (kind == Offset && *integer < 0))
    return {};
  if (bits == 1 ? !llvm::isUInt<1>(*integer) : !llvm::isIntN(bits, *integer))
    return {};
  return IntegerAttr::get(type, APInt(bits, *integer, bits != 1));
}

std::string spellLiteral(Attribute literal) {
  if (auto truth = dyn_cast<BoolAttr>(literal))
    return truth.getValue() ? "true" : "false";
  if (std::optional<int64_t> integer = integerValue(literal))
    return std::to_string(*integer);
  if (auto number = dyn_cast<FloatAttr>(literal)) {
    char digits[32];
    std::string text(digits,
                     std::to_chars(digits, std::end(digits), number.getValueAsDouble()).ptr);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  if (auto text = dyn_cast<StringAttr>(literal))
    return text.str();
  return isa<ArrayAttr>(literal) ? "a list" : "an encoding";
}

} // namespace hrx::loom
