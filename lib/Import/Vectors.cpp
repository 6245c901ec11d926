// Building vectors and rearranging their lanes.
#include "Shapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace hrx {

/// Along each axis of `result`, neighbouring lanes come from lanes of `source` a stride apart.
template <typename Op = loom::RearrangeOp>
static Operand takeLanes(Parser &p, const Operand &source, const LoomType &result, Value start,
                         ArrayRef<Size> strides) {
  SmallVector<Value> shape = materialize(p.b, result.extents);
  return p.makeSized<Op>(result, source.value, start, shape, materialize(p.b, strides));
}

static LoomType parseVectorType(Parser &p) {
  p.expect(":");
  LoomType type = p.type();
  demandVector(p, type);
  return type;
}

static Operand parseVector(Parser &p) {
  Operand vector = p.operand();
  demandVector(p, vector);
  return vector;
}

/// `<` integer `>`
static int64_t parseAxis(Parser &p) {
  p.expect("<");
  int64_t axis = p.integer();
  p.expect(">");
  return axis;
}

static void demandAxis(Parser &p, int64_t axis, const LoomType &type) {
  if (axis < 0 || axis >= int64_t(type.rank()))
    p.fail(*p.op, Diag::BadParameter, "the axis", "one of those of " + type.str());
}

/// The lane at which a part of shape `part` starts, given the coordinates of its leading axes.
static Value startOfPart(Parser &p, const Operand &vector, ArrayRef<Value> indices,
                         ArrayRef<Size> part) {
  ArrayRef<Size> shape = vector.type.extents;
  Shape strides = stridesOf(shape);
  Value start = p.b.i64(0);
  for (auto [axis, index] : llvm::enumerate(indices)) {
    if (std::optional<int64_t> fixed = loom::integerValue(index)) {
      Size last = shape[axis] - (part.size() == shape.size() ? part[axis] : 1);
      p.require(atMost(0, *fixed) & atMost(*fixed, last), *vector.token, Diag::LaneOutOfRange,
                Size(*fixed), vector.type);
    }
    start = p.b.add(start, p.b.mul(index, strides[axis].materialize(p.b)));
  }
  return start;
}

/// The type that is left of `vector` once `indices` consume its leading axes.
static LoomType trailingPart(Parser &p, const LoomType &vector, size_t indices) {
  if (indices > vector.rank())
    p.demandCount(indices, vector.rank(), "indices at most");
  return vector.withShape(ArrayRef(vector.extents).drop_front(indices));
}

/// value indices `:` type `->` type
static Operands parseExtractOrSlice(Parser &p) {
  Operand source = parseVector(p);
  SmallVector<Value> indices = p.indices();
  LoomType result = p.annotationTo(source);
  ArrayRef<Size> shape = source.type.extents, part = result.extents;
  if (p.op->text == "vector.extract") {
    demandResult(p, result, trailingPart(p, source.type, indices.size()));
  } else {
    p.demandCount(indices.size(), shape.size(), "indices");
    p.demand(SizeTest(result.kind == LoomType::Vector && result.element == source.type.element) &
                 onEachAxis(part, shape, atMost),
             "a result that fits inside its operand", result);
  }
  Value start = startOfPart(p, source, indices, part);
  return {takeLanes<loom::ExtractOp>(p, source, result, start,
                                     stridesOf(shape.take_back(part.size())))};
}

/// value `into` value indices `:` type `,` type
static Operands parseInsert(Parser &p) {
  Operand part = p.operand();
  p.expect("into");
  Operand whole = parseVector(p);
  SmallVector<Value> indices = p.indices();
  p.annotation({part, whole});
  p.check(part, trailingPart(p, whole.type, indices.size()));
  Value start = startOfPart(p, whole, indices, part.type.extents);
  return {p.makeSized<loom::InsertOp>(whole.type, whole.value, part.value, start)};
}

/// `<` axis `>` value,+ `:` type,+ `->` type
static Operands parseConcatOrInterleave(Parser &p) {
  bool interleaves = p.op->text == "vector.interleave";
  int64_t axis = parseAxis(p);
  Operands parts = interleaves ? p.operands(2) : p.operands();
  LoomType result = p.annotationTo(parts);
  demandVector(p, result);
  demandAxis(p, axis, result);
  p.demand(atMost(1, result.lanes()), "a result with lanes", result);

  const Size &length = result.extents[axis];
  Size inner = stridesOf(result.extents)[axis], before = 0;
  Shape runs;
  for (const Operand &part : parts) {
    Shape own = result.extents;
    if (part.type.rank() == own.size())
      own[axis] = interleaves ? length / 2 : part.type.extents[axis];
    p.check(part, result.withShape(own));
    runs.push_back(interleaves ? inner : own[axis] * inner);
    before = before + own[axis];
  }
  p.demand(equal(before, length), "a result as long as its operands", result);
  return {p.makeSized<loom::ConcatOp>(result, valuesOf(parts), materialize(p.b, runs))};
}

/// `<` axis `>` value `:` type `->` type `,` type
static Operands parseDeinterleave(Parser &p) {
  int64_t axis = parseAxis(p);
  Operand source = parseVector(p);
  demandAxis(p, axis, source.type);
  Shape half = source.type.extents, strides = stridesOf(half);
  p.demand(isMultiple(half[axis], 2), "an axis of even length", source.type);
  half[axis] = half[axis] / 2;
  LoomType result = source.type.withShape(half);
  demandResult(p, p.annotationTo(source), result);
  p.expect(",");
  demandResult(p, p.type(), result);
  Size odd = std::exchange(strides[axis], strides[axis] * 2);
  return {takeLanes(p, source, result, p.b.i64(0), strides),
          takeLanes(p, source, result, odd.materialize(p.b), strides)};
}

static Operands parseBroadcast(Parser &p) {
  Operand source = parseVector(p);
  LoomType result = p.annotationTo(source);
  ArrayRef<Size> from = source.type.extents, to = result.extents;
  auto stretches = [](const Size &size, const Size &target) {
    return equal(size, target) | equal(size, 1);
  };
  p.demand(SizeTest(result.kind == LoomType::Vector && result.element == source.type.element) &
               onEachAxis(from, to.take_back(from.size()), stretches),
           "a result that its operand stretches to", result);
  Shape strides(to.size() - from.size(), 0);
  for (auto [size, stride] : llvm::zip(from, stridesOf(from)))
    strides.push_back(choose(equal(size, 1), 0, stride));
  return {takeLanes(p, source, result, p.b.i64(0), strides)};
}

/// `<` integer-list `>`
static SmallVector<int64_t> parsePositions(Parser &p) {
  p.expect("<");
  SmallVector<int64_t> positions = p.integerList();
  p.expect(">");
  return positions;
}

static Operands parseTranspose(Parser &p) {
  SmallVector<int64_t> order = parsePositions(p);
  Operand source = parseVector(p);
  if (order.size() != source.type.rank() || !isPermutationVector(order))
    p.fail(*p.op, Diag::BadParameter, "the list of axes", "a permutation of the operand's");
  LoomType result = source.type.withShape(applyPermutation(source.type.extents, order));
  demandResult(p, p.annotationTo(source), result);
  return {takeLanes(p, source, result, p.b.i64(0),
                    applyPermutation(stridesOf(source.type.extents), order))};
}

static Operands parseShuffle(Parser &p) {
  SmallVector<int64_t> positions = parsePositions(p);
  Operand source = parseVector(p);
  p.annotation(source);
  auto lanes = int64_t(positions.size());
  p.demandCount(lanes, source.type.lanes(), "positions");
  for (int64_t position : positions)
    p.require(position >= 0 && position < lanes, *source.token, Diag::LaneOutOfRange,
              Size(position), source.type);
  p.demand(lanes != 0, "at least one position", source.type);
  Value flat = p.as(source.value, source.type.withShape(Size(lanes)));
  return {{p.b.shuffle(flat, flat, positions), source.type}};
}

/// value `step` value `:` type
static Operands parseIota(Parser &p) {
  Operand base = p.operand();
  p.expect("step");
  Operand step = p.operand(base.type);
  LoomType type = parseVectorType(p);
  demandVector(p, type, loom::Integer | loom::Address);
  p.check(base, type.withShape({}));
  return {p.makeSized<loom::IotaOp>(type, base.value, step.value)};
}

/// `[` value `to` value `step` value `]` `:` type `->` type
static Operands parseMaskRange(Parser &p) {
  p.expect("[");
  Operand lower = p.operand();
  p.demand(lower.type.isScalar(loom::Integer | loom::Address), "integer bounds", lower.type);
  p.expect("to");
  Operand upper = p.operand(lower.type);
  p.expect("step");
  Operand step = p.operand(lower.type);
  p.expect("]");
  LoomType mask = p.annotationTo(lower);
  demandVector(p, mask);
  demandResult(p, mask, mask.withElement("i1"));
  // In 64 bits, so that a lane past the type's limit does not wrap back into the range.
  auto wide = [&](const Operand &bound) { return p.b.resize(bound.value, 64, true); };
  Value limit = wide(upper), first = wide(lower);
  return {p.makeSized<loom::MaskRangeOp>(mask, first, limit, wide(step))};
}

/// value `[` value `]` `:` type `,` type `->` type
static Operands parseTableLookup(Parser &p) {
  Operand table = parseVector(p);
  p.expect("[");
  Operand codes = p.operand();
  p.expect("]");
  LoomType result = p.annotationTo({table, codes});
  p.demand(table.type.rank() == 1, "a table of rank 1", table.type);
  demandVector(p, codes, loom::Integer | loom::Index);
  demandResult(p, result, table.type.withShape(codes.type.extents));
  return {p.makeSized<loom::LookupOp>(result, table.value, codes.value)};
}

void addVectorOps(OpTable &table) {
  table.add("vector.extract", "%v[%i] : T -> U", "Drops leading axes.", parseExtractOrSlice);
  table.add("vector.slice", "%v[%i] : T -> U", "Takes a window.", parseExtractOrSlice);
  table.add("vector.insert", "%x into %v[%i] : U, T", "A copy with one part replaced.",
            parseInsert);
  table.add("vector.concat", "<0> %a, ... : T, ... -> U", "Joins along an axis.",
            parseConcatOrInterleave);
  table.add("vector.interleave", "<0> %a, %b : T, T -> U", "Alternates along an axis.",
            parseConcatOrInterleave);
  table.add("vector.deinterleave", "<0> %a : T -> U, U",
            "The even and the odd positions along an axis.", parseDeinterleave);
  table.add("vector.broadcast", "%v : T -> U", "Stretches axes of size 1.", parseBroadcast);
  table.add("vector.transpose", "<[1, 0]> %v : T -> U", "Permutes axes.", parseTranspose);
  table.add("vector.shuffle", "<[1, 0, 3, 3]> %v : T", "Picks lanes.", parseShuffle);
  table.add("vector.iota", "%base step %s : T", "base + i * s in lane i.", parseIota);
  table.add("vector.mask.range", "[%lo to %hi step %s] : index -> MASK",
            "lo + i * s < hi in lane i.", parseMaskRange);
  table.add("vector.table.lookup", "%table[%codes] : T, C -> R", "A table entry for each code.",
            parseTableLookup);

  table.add("vector.empty", ": T", "A vector of no lanes.", [](Parser &p) -> Operands {
    LoomType type = parseVectorType(p);
    p.demand(equal(type.lanes(), 0), "a vector without lanes", type);
    Type carrier = type.withShape(Size(0)).lower(p.context);
    return {{p.b.make<arith::ConstantOp>(p.b.getZeroAttr(carrier)), type}};
  });

  table.add("vector.splat", "%a : T", "One scalar in every lane.", [](Parser &p) -> Operands {
    Operand scalar = p.operand();
    LoomType type = parseVectorType(p);
    p.check(scalar, type.withShape({}));
    if (type.isLate())
      return {p.makeSized<loom::SplatOp>(type, scalar.value)};
    return {{p.b.splat(scalar.value, type.lower(p.context)), type}};
  });

  table.add("vector.from_elements", "%a, ... : T", "One scalar for each lane.",
            [](Parser &p) -> Operands {
              Operands lanes = p.operands();
              LoomType type = parseVectorType(p);
              p.demandCount(lanes.size(), type.lanes(), "operands");
              for (const Operand &lane : lanes)
                p.check(lane, type.withShape({}));
              Type flat = type.withShape(Size(lanes.size())).lower(p.context);
              return {{p.b.fromLanes(flat, valuesOf(lanes)), type}};
            });

  table.add("vector.select", "%mask, %a, %b : T", "Picks each lane.", [](Parser &p) -> Operands {
    Operands values = p.operands(3);
    LoomType type = parseVectorType(p);
    p.conform(values[0], type.withElement("i1"));
    p.conform(values[1], type);
    p.conform(values[2], type);
    return {{p.b.select(values[0].value, values[1].value, values[2].value), type}};
  });

  table.add("vector.refine", "%v : T -> U", "The same vector.", [](Parser &p) -> Operands {
    Operand source = parseVector(p);
    demandResult(p, p.annotationTo(source), source.type);
    return {source};
  });
}

} // namespace hrx
