// Ops of the form `value : type to type`.
#include "Shapes.h"

namespace hrx {

using loom::Address, loom::AnyFloat, loom::Integer;

namespace {
enum Width : uint8_t { AnyWidth, Wider, Narrower };

struct Conversion {
  StringLiteral name;
  StringLiteral summary;
  unsigned from;
  unsigned to;
  Width width;
  bool isSigned = false;
};
} // namespace

static constexpr Conversion conversions[] = {
    {"extsi", "Widens by sign.", Integer, Integer, Wider, true},
    {"extui", "Widens with zeros.", Integer, Integer, Wider},
    {"trunci", "Keeps the low bits.", Integer, Integer, Narrower},
    {"extf", "Widens a float.", AnyFloat, AnyFloat, Wider},
    {"fptrunc", "Narrows a float.", AnyFloat, AnyFloat, Narrower},
    {"sitofp", "A signed integer as a float.", Integer, AnyFloat, AnyWidth, true},
    {"uitofp", "An unsigned integer as a float.", Integer, AnyFloat, AnyWidth},
    {"fptosi", "To a signed integer, towards zero.", AnyFloat, Integer, AnyWidth, true},
    {"fptoui", "To an unsigned integer, towards zero.", AnyFloat, Integer, AnyWidth},
};

/// value `:` type `to` type
static std::pair<Operand, LoomType> parseCast(Parser &p, unsigned from, unsigned to) {
  Operand source = p.operand();
  p.annotation(source);
  p.expect("to");
  LoomType result = p.type();
  bool isVector = p.op->text.starts_with("vector.");
  auto demand = [&](const LoomType &type, unsigned classes, StringRef role) {
    p.demand(isVector ? type.isVector(classes) : type.isScalar(classes),
             describeClasses(classes) + (isVector ? " vector" : "") + " as its " + role, type);
  };
  demand(source.type, from, "operand");
  demand(result, to, "result");
  return {source, result};
}

static Value convert(Emitter &b, const Operand &source, const LoomType &result, bool isSigned) {
  const loom::ScalarType &from = *source.type.element;
  const loom::ScalarType &to = *result.element;
  Type type = loom::withElement(source.value.getType(), to.lower(b.getContext()));
  Value value = source.value;
  if (from.is(loom::Float8))
    value = b.make<loom::Float8ExtendOp>(loom::withElement(type, b.getF32Type()),
                                         from.float8Format(), value);
  if (to.is(Integer)) {
    if (from.is(Integer))
      return b.resize(value, to.bits, isSigned);
    return isSigned ? Value(b.make<arith::FPToSIOp>(type, value))
                    : b.make<arith::FPToUIOp>(type, value);
  }

  // The step before an 8-bit float is exact for every value that does not overflow it.
  Type element = !to.is(loom::Float8) ? to.lower(b.getContext())
                 : from.name == "f64" ? b.getF64Type()
                                      : b.getF32Type();
  if (from.is(Integer)) {
    Type floats = loom::withElement(type, element);
    value = isSigned ? Value(b.make<arith::SIToFPOp>(floats, value))
                     : b.make<arith::UIToFPOp>(floats, value);
  }
  value = b.convertFloat(value, element);
  return to.is(loom::Float8) ? b.make<loom::Float8NarrowOp>(type, to.float8Format(), value) : value;
}

static Operands parseConversion(Parser &p, const Conversion &conversion) {
  auto [source, result] = parseCast(p, conversion.from, conversion.to);
  p.demand(sameShape(result.extents, source.type.extents), "a result of its operand's shape",
           result);
  unsigned from = source.type.element->bits, to = result.element->bits;
  p.demand(conversion.width != Wider || to > from, "a wider result", result);
  p.demand(conversion.width != Narrower || to < from, "a narrower result", result);
  return {{convert(p.b, source, result, conversion.isSigned), result}};
}

static Operands parseBitcast(Parser &p) {
  auto [source, result] = parseCast(p, loom::FixedWidth, loom::FixedWidth);
  p.demand(equal(result.bits(), source.type.bits()), "a result with as many bits as its operand",
           result);
  if (result.kind == LoomType::Vector)
    return {bitcast(p, source, result)};
  return {{p.b.reinterpret(source.value, result.lower(p.context)), result}};
}

static Operands parseIndexCast(Parser &p) {
  auto [source, result] = parseCast(p, Integer | Address, Integer | Address);
  p.demand(source.type.element->is(Address) || result.element->is(Address),
           "an index or offset on one side", result);
  p.demand(sameShape(result.extents, source.type.extents), "a result of its operand's shape",
           result);
  bool isSigned = result.element->is(loom::Index) && source.type.element->bits != 1;
  return {{p.b.resize(source.value, result.element->bits, isSigned), result}};
}

void addConversionOps(OpTable &table) {
  for (const Conversion &conversion : conversions)
    table.addTwins(conversion.name, "%a : T to U", conversion.summary,
                   [&conversion](Parser &p) { return parseConversion(p, conversion); });
  table.addTwins("bitcast", "%a : T to U", "The same bits as another type.", parseBitcast);
  table.add({"index.cast", "vector.index_cast"}, "%a : T to U",
            "To or from an `index` or `offset`, without scaling.", parseIndexCast);
}

} // namespace hrx
