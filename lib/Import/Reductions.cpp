// Reductions and dot products within one work-item.
#include "Shapes.h"

namespace hrx {

/// `<` kind [`,` flags] `>` value `,` value [`axes` integer-list] `:` type `,` type
static Operands parseReduce(Parser &p) {
  p.expect("<");
  auto kind = p.keyword<loom::Combiner>("combining kind");
  arith::FastMathFlags flags = p.accept(",") ? parseFastMathFlags(p) : arith::FastMathFlags::none;
  p.expect(">");
  Operands operands = p.operands(2);
  const Operand &source = operands[0], &initial = operands[1];
  demandVector(p, source);
  demandCombines(p, kind, source.type);

  ArrayRef<Size> shape = source.type.extents;
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  if (p.op->text == "vector.reduce.axes") {
    p.expect("axes");
    axes = p.integerList();
    if (axes.empty() || llvm::adjacent_find(axes, std::greater_equal<>()) != axes.end() ||
        axes.front() < 0 || axes.back() >= int64_t(shape.size()))
      p.fail(*p.op, Diag::BadParameter, "the list of axes", "some of the operand's, ascending");
  }
  p.annotation(operands);
  Shape kept(shape);
  for (int64_t axis : llvm::reverse(axes))
    kept.erase(kept.begin() + axis);
  p.check(initial, source.type.withShape(kept));
  return {p.makeSized<loom::ReduceAxesOp>(initial.type, kind, source.value, initial.value,
                                          materialize(p.b, shape), axes, flags)};
}

/// [`<` flags `>`] value `,` value `,` value `:` type `,` type `,` type
static Operands parseFloatDot(Parser &p) {
  arith::FastMathFlags flags{};
  if (p.accept("<")) {
    flags = parseFastMathFlags(p);
    p.expect(">");
  }
  Operands x = p.operands(3);
  p.annotation(x);
  demandVector(p, x[0], loom::Float);
  p.check(x[1], x[0].type);
  p.check(x[2], x[0].type.withShape({}));
  return {p.makeSized<loom::FusedDotOp>(x[2].type, x[0].value, x[1].value, x[2].value, flags)};
}

/// Checks a dot product whose sums each take `group` lanes, along the last axis, of both inputs.
static void demandGroups(Parser &p, ArrayRef<Operand> x, int64_t group, StringRef sum) {
  p.check(x[1], x[0].type);
  Shape shape = x[0].type.extents;
  p.demand(isMultiple(shape.back(), group), "a last axis that is a multiple of " + Twine(group),
           x[0].type);
  shape.back() = shape.back() / group;
  p.check(x[2], x[0].type.withShape(shape).withElement(sum));
}

static Operands parsePairDot(Parser &p) {
  Operands x = p.operands(3);
  p.annotation(x);
  p.demand(x[0].type.isVector(loom::Float) && x[0].type.element->bits == 16,
           "an f16 or bf16 vector", x[0].type);
  demandGroups(p, x, 2, "f32");
  return {p.makeSized<loom::PairDotOp>(x[2].type, x[0].value, x[1].value, x[2].value)};
}

/// `<` signs `>` value `,` value `,` value `:` types, where the signs name the left operand first.
static OpSyntax integerDot(unsigned bits) {
  return [=](Parser &p) -> Operands {
    p.expect("<");
    size_t signs = bits == 8 ? p.choose("kind", {"u8u8", "u8s8", "s8u8", "s8s8"})
                             : p.choose("kind", {"u4u4", "u4s4", "s4u4", "s4s4"});
    p.expect(">");
    Operands x = p.operands(3);
    p.annotation(ArrayRef(x).take_front(bits == 8 ? 3 : 1));
    demandVector(p, x[0]);
    p.check(x[0], x[0].type.withElement(bits == 8 ? "i8" : "i32"));
    demandGroups(p, x, bits == 8 ? 4 : 1, "i32");
    return {p.makeSized<loom::WordDotOp>(x[2].type, x[0].value, x[1].value, x[2].value, bits,
                                         (signs & 2) != 0, (signs & 1) != 0)};
  };
}

/// `<` formats `>` value `,` value `,` value `:` type `,` type. A word holds four 8-bit floats.
static Operands parseFloat8Dot(Parser &p) {
  p.expect("<");
  size_t formats = p.choose("kind", {"fp8fp8", "fp8bf8", "bf8fp8", "bf8bf8"});
  p.expect(">");
  Operands x = p.operands(3);
  p.annotation({x[0], x[2]});
  demandVector(p, x[0]);
  p.check(x[0], x[0].type.withElement("i32"));
  demandGroups(p, x, 1, "f32");
  auto numbers = [&](const Operand &words, bool isE5M2) -> Value {
    Operand bytes =
        bitcast(p, words, words.type.withShape(words.type.lanes() * 4).withElement("i8"));
    return p.b.make<loom::Float8ExtendOp>(
        bytes.type.withElement("f32").lower(p.context),
        isE5M2 ? loom::Float8Format::E5M2 : loom::Float8Format::E4M3, bytes.value);
  };
  Value left = numbers(x[0], formats & 2), right = numbers(x[1], formats & 1);
  return {p.makeSized<loom::FusedDotOp>(x[2].type, left, right, x[2].value,
                                        arith::FastMathFlags::none)};
}

/// value `,` value dictionary `:` type `,` type `->` type
static Operands parseQuantize(Parser &p) {
  Operands x = p.operands(2);
  Dictionary options(p, {"nan", "tie"});
  bool nanIsLast = p.choose(options.token("nan"), "NaN rule", {"zero", "max"}) == 1;
  bool tiesGoUp = p.choose(options.token("tie"), "tie rule", {"lower", "upper"}) == 1;
  LoomType result = p.annotationTo(x);
  demandVector(p, x[0], loom::Float);
  p.check(x[1], x[0].type.withShape(x[1].type.lanes()));
  demandVector(p, result, loom::Integer);
  demandResult(p, result, result.withShape(x[0].type.extents));
  return {p.makeSized<loom::QuantizeOp>(result, x[0].value, x[1].value, nanIsLast, tiesGoUp)};
}

void addReductionOps(OpTable &table) {
  table.add("vector.reduce", "<addf> %v, %init : T, R", "Folds in lane order.", parseReduce);
  table.add("vector.reduce.axes", "<addf> %v, %init axes [0] : T, R", "Folds along some axes.",
            parseReduce);
  table.add("vector.dotf", "%a, %b, %sum : T, T, R", "Adds the products of all lanes.",
            parseFloatDot);
  table.add("vector.dot2f", "%a, %b, %sum : T, T, R",
            "Adds the products of pairs of 16-bit floats.", parsePairDot);
  table.add("vector.dot4f8", "<fp8bf8> %a, %b, %sum : T, R",
            "Adds the products of the 8-bit floats in each i32.", parseFloat8Dot);
  table.add("vector.dot4i", "<u8s8> %a, %b, %sum : T, T, R", "Adds the products of fours of bytes.",
            integerDot(8));
  table.add("vector.dot8i4", "<u4s4> %a, %b, %sum : T",
            "Adds the products of the nibbles in each i32.", integerDot(4));
  table.add("vector.table.quantize", "%v, %limits {nan = zero, tie = lower} : T, L -> R",
            "The number of each lane's bin.", parseQuantize);
}

} // namespace hrx
