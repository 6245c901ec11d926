#include "hrx/Dialect/ScalarType.h"

#include "hrx/Support/DataType.h"

#include <charconv>

namespace hrx::loom {

static ScalarClass classOf(const DataType &row) {
  switch (row.kind) {
  case DataType::Index:
    return Index;
  case DataType::Offset:
    return Offset;
  case DataType::Float:
    return row.bits == 8 ? Float8 : Float;
  default:
    return Integer;
  }
}

const ScalarType *ScalarType::named(StringRef name) {
  static const llvm::StringMap<ScalarType> types = [] {
    llvm::StringMap<ScalarType> byName;
    for (const DataType &row : scalarTypes())
      if (row.kind != DataType::Unsigned)
        byName[row.name] = {row.name, classOf(row), row.bits};
    return byName;
  }();
  auto found = types.find(name);
  return found == types.end() ? nullptr : &found->second;
}

const llvm::fltSemantics &ScalarType::semantics() const {
  if (kind == Float8)
    return name == "f8E4M3" ? APFloat::Float8E4M3FN() : APFloat::Float8E5M2();
  if (bits == 16)
    return name == "f16" ? APFloat::IEEEhalf() : APFloat::BFloat();
  return bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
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
