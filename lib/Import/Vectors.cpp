// Building vectors and rearranging their lanes.
#include "Shapes.h"

namespace hrx {

/// A vector of type `result` whose lane at each coordinate comes from the lane of `source` that
/// `from` changes that coordinate into.
static Operand rearrange(Parser &p, const Operand &source, const LoomType &result,
                         function_ref<void(Coordinates &)> from) {
  Coordinates shape = source.type.shape();
  SmallVector<int64_t> positions;
  for (Coordinates &coordinates : allCoordinates(result.shape())) {
    from(coordinates);
    positions.push_back(flatPosition(coordinates, shape));
  }
  return {p.b.shuffle(source.value, source.value, positions), result};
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
                         ArrayRef<int64_t> part) {
  Coordinates shape = vector.type.shape();
  Value start = p.b.i64(0);
  for (auto [axis, index] : llvm::enumerate(indices)) {
    std::optional<int64_t> fixed = loom::integerValue(index);
    int64_t taken = part.size() == shape.size() ? part[axis] : 1;
    if (fixed && (*fixed < 0 || *fixed > shape[axis] - taken))
      p.fail(*vector.token, Diag::LaneOutOfRange, *fixed, vector.type.str());
    start = p.b.add(start, p.b.mul(index, computeStrides(shape)[axis]));
  }
  return start;
}

static OpFoldResult lanePosition(Emitter &b, Value position) {
  if (std::optional<int64_t> fixed = loom::integerValue(position))
    return b.getI64IntegerAttr(*fixed);
  return b.make<arith::IndexCastOp>(b.getIndexType(), position).getResult();
}

static Value extractLane(Emitter &b, Value vector, Value position) {
  return b.make<vector::ExtractOp>(vector, lanePosition(b, position));
}

/// The type that is left of `vector` once `indices` consume its leading axes.
static LoomType trailingPart(Parser &p, const LoomType &vector, size_t indices) {
  if (indices > vector.rank())
    p.demandCount(indices, vector.rank(), "indices at most");
  return vector.withShape(ArrayRef<int64_t>(vector.shape()).drop_front(indices));
}

/// value indices `:` type `->` type
static Operands parseExtractOrSlice(Parser &p) {
  Operand source = parseVector(p);
  SmallVector<Value> indices = p.indices();
  LoomType result = p.annotationTo(source);
  Coordinates shape = source.type.shape(), part = result.shape();
  if (p.op->text == "vector.extract") {
    demandResult(p, result, trailingPart(p, source.type, indices.size()));
  } else {
    p.demandCount(indices.size(), shape.size(), "indices");
    p.demand(result.kind == LoomType::Vector && result.element == source.type.element &&
                 llvm::equal(part, shape, std::less_equal<>()),
             "a result that fits inside its operand", result);
  }
  Value start = startOfPart(p, source, indices, part);
  ArrayRef<int64_t> trailing = ArrayRef(shape).take_back(part.size());
  SmallVector<Value> lanes;
  for (const Coordinates &coordinates : allCoordinates(part))
    lanes.push_back(
        extractLane(p.b, source.value, p.b.add(start, flatPosition(coordinates, trailing))));
  return {{p.b.fromLanes(result.lower(p.context), lanes), result}};
}

/// value `into` value indices `:` type `,` type
static Operands parseInsert(Parser &p) {
  Operand part = p.operand();
  p.expect("into");
  Operand whole = parseVector(p);
  SmallVector<Value> indices = p.indices();
  p.annotation({part, whole});
  p.check(part, trailingPart(p, whole.type, indices.size()));
  Value start = startOfPart(p, whole, indices, part.type.shape());
  for (auto [offset, lane] : llvm::enumerate(p.b.lanes(part.value)))
    whole.value = p.b.make<vector::InsertOp>(lane, whole.value,
                                             lanePosition(p.b, p.b.add(start, int64_t(offset))));
  return {whole};
}

/// `<` axis `>` value,+ `:` type,+ `->` type
static Operands parseConcatOrInterleave(Parser &p) {
  bool interleaves = p.op->text == "vector.interleave";
  int64_t axis = parseAxis(p);
  Operands parts = interleaves ? p.operands(2) : p.operands();
  LoomType result = p.annotationTo(parts);
  demandVector(p, result);
  demandAxis(p, axis, result);
  p.demand(result.lanes() != 0, "a result with lanes", result);

  Coordinates shape = result.shape();
  SmallVector<Value> lanes(result.lanes());
  int64_t before = 0;
  for (auto [number, part] : llvm::enumerate(parts)) {
    Coordinates own = shape;
    if (part.type.rank() == shape.size())
      own[axis] = interleaves ? shape[axis] / 2 : part.type.shape()[axis];
    p.check(part, result.withShape(own));
    p.demand(before + own[axis] <= shape[axis], "a result as long as its operands", result);
    for (auto [at, lane] : llvm::zip(allCoordinates(own), p.b.lanes(part.value))) {
      at[axis] = interleaves ? 2 * at[axis] + int64_t(number) : at[axis] + before;
      lanes[flatPosition(at, shape)] = lane;
    }
    before += own[axis];
  }
  p.demand(before == shape[axis], "a result as long as its operands", result);
  return {{p.b.fromLanes(result.lower(p.context), lanes), result}};
}

/// `<` axis `>` value `:` type `->` type `,` type
static Operands parseDeinterleave(Parser &p) {
  int64_t axis = parseAxis(p);
  Operand source = parseVector(p);
  demandAxis(p, axis, source.type);
  Coordinates half = source.type.shape();
  p.demand(half[axis] % 2 == 0, "an axis of even length", source.type);
  half[axis] /= 2;
  LoomType result = source.type.withShape(half);
  demandResult(p, p.annotationTo(source), result);
  p.expect(",");
  demandResult(p, p.type(), result);
  return {rearrange(p, source, result, [&](Coordinates &at) { at[axis] = 2 * at[axis]; }),
          rearrange(p, source, result, [&](Coordinates &at) { at[axis] = 2 * at[axis] + 1; })};
}

static Operands parseBroadcast(Parser &p) {
  Operand source = parseVector(p);
  LoomType result = p.annotationTo(source);
  Coordinates from = source.type.shape(), to = result.shape();
  auto stretches = [](int64_t size, int64_t target) { return size == target || size == 1; };
  p.demand(result.kind == LoomType::Vector && result.element == source.type.element &&
               to.size() >= from.size() &&
               llvm::equal(from, ArrayRef(to).take_back(from.size()), stretches),
           "a result that its operand stretches to", result);
  return {rearrange(p, source, result, [&](Coordinates &at) {
    at.erase(at.begin(), at.end() - from.size());
    for (auto [coordinate, size] : llvm::zip(at, from))
      coordinate %= size;
  })};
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
  LoomType result = source.type.withShape(applyPermutation(source.type.shape(), order));
  demandResult(p, p.annotationTo(source), result);
  SmallVector<int64_t> inverse = invertPermutationVector(order);
  return {rearrange(p, source, result,
                    [&](Coordinates &at) { applyPermutationToVector(at, inverse); })};
}

static Operands parseShuffle(Parser &p) {
  SmallVector<int64_t> positions = parsePositions(p);
  Operand source = parseVector(p);
  p.annotation(source);
  p.demandCount(positions.size(), source.type.lanes(), "positions");
  for (int64_t position : positions)
    if (position < 0 || position >= source.type.lanes())
      p.fail(*source.token, Diag::LaneOutOfRange, position, source.type.str());
  return {{p.b.shuffle(source.value, source.value, positions), source.type}};
}

/// base + i * step in lane i.
static Value progression(Emitter &b, Value base, Value step, int64_t count) {
  auto lanes = llvm::map_to_vector(llvm::seq(count),
                                   [&](int64_t lane) { return b.add(base, b.mul(step, lane)); });
  return b.fromLanes(VectorType::get(count, base.getType()), lanes);
}

/// value `step` value `:` type
static Operands parseIota(Parser &p) {
  Operand base = p.operand();
  p.expect("step");
  Operand step = p.operand(base.type);
  LoomType type = parseVectorType(p);
  demandVector(p, type, loom::Integer | loom::Address);
  p.check(base, type.withShape({}));
  return {{progression(p.b, base.value, step.value, type.lanes()), type}};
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
  Value limit = wide(upper);
  Value positions = progression(p.b, wide(lower), wide(step), mask.lanes());
  return {{p.b.mapLanes(
               mask.lower(p.context), positions,
               [&](ValueRange x) { return p.b.compare(arith::CmpIPredicate::slt, x[0], limit); }),
           mask}};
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
  demandResult(p, result, table.type.withShape(codes.type.shape()));
  return {{p.b.mapLanes(
               result.lower(p.context), codes.value,
               [&](ValueRange x) { return extractLane(p.b, table.value, p.b.resize(x[0], 64)); }),
           result}};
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
    p.demand(type.lanes() == 0, "a vector without lanes", type);
    return {{p.b.make<arith::ConstantOp>(p.b.getZeroAttr(type.lower(p.context))), type}};
  });

  table.add("vector.splat", "%a : T", "One scalar in every lane.", [](Parser &p) -> Operands {
    Operand scalar = p.operand();
    LoomType type = parseVectorType(p);
    p.check(scalar, type.withShape({}));
    return {{p.b.splat(scalar.value, type.lower(p.context)), type}};
  });

  table.add("vector.from_elements", "%a, ... : T", "One scalar for each lane.",
            [](Parser &p) -> Operands {
              Operands lanes = p.operands();
              LoomType type = parseVectorType(p);
              p.demandCount(lanes.size(), type.lanes(), "operands");
              for (const Operand &lane : lanes)
                p.check(lane, type.withShape({}));
              return {{p.b.fromLanes(type.lower(p.context), valuesOf(lanes)), type}};
            });

  table.add("vector.select", "%mask, %a, %b : T", "Picks each lane.", [](Parser &p) -> Operands {
    Operands values = p.operands(3);
    LoomType type = parseVectorType(p);
    p.check(values[0], type.withElement("i1"));
    p.check(values[1], type);
    p.check(values[2], type);
    return {{p.b.select(values[0].value, values[1].value, values[2].value), type}};
  });

  table.add("vector.refine", "%v : T -> U", "The same vector.", [](Parser &p) -> Operands {
    Operand source = parseVector(p);
    demandResult(p, p.annotationTo(source), source.type);
    return {source};
  });
}

} // namespace hrx
