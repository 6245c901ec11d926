// Bit fields, and streams of them packed into lanes.
#include "Shapes.h"

#include "hrx/Dialect/BitStream.h"

namespace hrx {

static void demandIntegers(Parser &p, const LoomType &type) {
  if (p.op->text.starts_with("vector."))
    demandVector(p, type, loom::Integer);
  else
    p.demand(type.isScalar(loom::Integer), "an integer", type);
}

static std::pair<int64_t, int64_t> fieldPosition(const Dictionary &field, const LoomType &holder,
                                                 const LoomType &value) {
  int64_t bits = holder.element->bits;
  int64_t offset = field.integer("offset", 0, bits - 1);
  return {offset, field.integer("width", 1, std::min<int64_t>(bits - offset, value.element->bits))};
}

/// value dictionary `:` type `->` type
static Operands parseExtractField(Parser &p) {
  Operand source = p.operand();
  Dictionary field(p, {"offset", "width"});
  LoomType result = p.annotationTo(source);
  demandIntegers(p, source.type);
  demandIntegers(p, result);
  demandResult(p, result, result.withShape(source.type.extents));
  auto [offset, width] = fieldPosition(field, source.type, result);
  Value wide = p.b.resize(source.value, std::max(source.type.element->bits, result.element->bits));
  return {{extendField(p.b, p.b.shiftRight(wide, offset), width, result.element->bits,
                       p.op->text.ends_with("s")),
           result}};
}

/// value `into` value dictionary `:` type `,` type
static Operands parseInsertField(Parser &p) {
  Operand value = p.operand();
  p.expect("into");
  Operand holder = p.operand();
  Dictionary field(p, {"offset", "width"});
  p.annotation({value, holder});
  demandIntegers(p, holder.type);
  demandIntegers(p, value.type);
  p.conform(value, value.type.withShape(holder.type.extents));
  auto [offset, width] = fieldPosition(field, holder.type, value.type);
  Value placed =
      p.b.shiftLeft(extendField(p.b, value.value, width, holder.type.element->bits, false), offset);
  Value rest =
      p.b.mask(holder.value, int64_t(~(llvm::maskTrailingOnes<uint64_t>(width) << offset)));
  return {{p.b.make<arith::OrIOp>(rest, placed), holder.type}};
}

/// `<` width `>` value `:` type `->` type
static Operands parseStream(Parser &p) {
  bool packs = p.op->text == "vector.bitpack";
  p.expect("<");
  const Token &widthToken = p.peek();
  int64_t width = p.integer();
  p.expect(">");
  Operand source = p.operand();
  LoomType result = p.annotationTo(source);
  demandIntegers(p, source.type);
  demandIntegers(p, result);
  const LoomType &fields = packs ? source.type : result, &packed = packs ? result : source.type;
  if (width < 1 || width > fields.element->bits)
    p.fail(widthToken, Diag::BadParameter, "the width", "from 1 to the bits of an unpacked lane");
  p.demand(equal(fields.lanes() * width, packed.bits()),
           "a result with as many bits as its operand", result);
  if (packs)
    return {p.makeSized<loom::BitPackOp>(result, source.value, width)};
  return {p.makeSized<loom::BitUnpackOp>(result, source.value, width, p.op->text.ends_with("s"))};
}

void addPackingOps(OpTable &table) {
  table.add({"scalar.bitfield.extractu", "vector.bitfield.extractu"},
            "%a {offset = 4, width = 4} : T -> U", "A field, extended with zeros.",
            parseExtractField);
  table.add({"scalar.bitfield.extracts", "vector.bitfield.extracts"},
            "%a {offset = 4, width = 4} : T -> U", "A field, extended by sign.", parseExtractField);
  table.add("vector.bitfield.insert", "%f into %a {offset = 4, width = 4} : F, T", "Sets a field.",
            parseInsertField);
  table.add("vector.bitpack", "<4> %a : T -> U", "Packs fields into a little-endian stream.",
            parseStream);
  table.add({"vector.bitunpacku", "vector.bitunpacks"}, "<4> %a : T -> U",
            "The unsigned or signed fields of a little-endian stream.", parseStream);
}

} // namespace hrx
