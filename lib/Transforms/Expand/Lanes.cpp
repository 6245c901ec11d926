// Building vectors and rearranging their lanes.
#include "Expand.h"
#include "Shapes.h"

#include "hrx/Dialect/BitStream.h"

namespace hrx {

static Value expandSplat(Emitter &b, loom::SplatOp op) {
  if (auto constant = op.getValue().getDefiningOp<arith::ConstantOp>())
    return b.constant(op.getType(), constant.getValue());
  return b.splat(op.getValue(), op.getType());
}

/// base + i * step in lane i.
static SmallVector<Value> progression(Emitter &b, Value base, Value step, Type vector) {
  return llvm::map_to_vector(llvm::seq(loom::laneCount(vector)),
                             [&](int64_t lane) { return b.add(base, b.mul(step, lane)); });
}

static Value expandIota(Emitter &b, loom::IotaOp op) {
  return b.fromLanes(op.getType(), progression(b, op.getBase(), op.getStep(), op.getType()));
}

static Value expandMaskRange(Emitter &b, loom::MaskRangeOp op) {
  SmallVector<Value> lanes = progression(b, op.getLower(), op.getStep(), op.getType());
  for (Value &lane : lanes)
    lane = b.compare(arith::CmpIPredicate::slt, lane, op.getUpper());
  return b.fromLanes(op.getType(), lanes);
}

static Value expandBitcast(Emitter &b, loom::BitcastOp op) {
  return b.reinterpret(op.getSource(), op.getType());
}

static Value expandBitPack(Emitter &b, loom::BitPackOp op) {
  return packFields(b, op.getSource(), op.getWidth(), cast<VectorType>(op.getType()));
}

static Value expandBitUnpack(Emitter &b, loom::BitUnpackOp op) {
  return unpackFields(b, op.getSource(), op.getWidth(), cast<VectorType>(op.getType()),
                      op.getIsSigned());
}

/// How far each lane that a strided op takes lies from its start.
template <typename Op> static SmallVector<int64_t> distances(Op op) {
  Coordinates strides = sizesOf(op.getStrides());
  return llvm::map_to_vector(allCoordinates(sizesOf(op.getShape())),
                             [&](const Coordinates &at) { return positionAt(at, strides); });
}

static Value expandRearrange(Emitter &b, loom::RearrangeOp op) {
  SmallVector<int64_t> positions = distances(op);
  for (int64_t &position : positions)
    position += sizeOf(op.getStart());
  return b.shuffle(op.getSource(), op.getSource(), positions);
}

/// MLIR allows no literal position outside the vector, so such a one stays a value.
static OpFoldResult lanePosition(Emitter &b, Value vector, Value position) {
  if (std::optional<int64_t> fixed = loom::integerValue(position);
      fixed && *fixed >= 0 && *fixed < loom::laneCount(vector.getType()))
    return b.getI64IntegerAttr(*fixed);
  return b.make<arith::IndexCastOp>(b.getIndexType(), position).getResult();
}

static Value extractLane(Emitter &b, Value vector, Value position) {
  return b.make<vector::ExtractOp>(vector, lanePosition(b, vector, position));
}

static Value expandExtract(Emitter &b, loom::ExtractOp op) {
  return b.fromLanes(op.getType(), llvm::map_to_vector(distances(op), [&](int64_t distance) {
                       return extractLane(b, op.getSource(), b.add(op.getStart(), distance));
                     }));
}

static Value expandInsert(Emitter &b, loom::InsertOp op) {
  Value whole = op.getWhole();
  for (auto [distance, lane] : llvm::enumerate(b.lanes(op.getPart())))
    whole = b.make<vector::InsertOp>(
        lane, whole, lanePosition(b, whole, b.add(op.getStart(), int64_t(distance))));
  return whole;
}

static Value expandConcat(Emitter &b, loom::ConcatOp op) {
  auto parts = llvm::map_to_vector(op.getParts(), [&](Value part) { return b.lanes(part); });
  Coordinates runs = sizesOf(op.getRuns());
  SmallVector<Value> lanes;
  for (int64_t round : llvm::seq(loom::laneCount(op.getType()) / llvm::sum_of(runs)))
    for (auto [part, run] : llvm::zip(parts, runs))
      llvm::append_range(lanes, ArrayRef(part).slice(round * run, run));
  return b.fromLanes(op.getType(), lanes);
}

static Value expandLookup(Emitter &b, loom::LookupOp op) {
  return b.mapLanes(op.getType(), op.getCodes(), [&](ValueRange code) {
    return extractLane(b, op.getTable(), b.resize(code[0], 64));
  });
}

void addLaneExpansions(ExpansionTable &table) {
  table.add(expandSplat);
  table.add(expandIota);
  table.add(expandMaskRange);
  table.add(expandBitcast);
  table.add(expandBitPack);
  table.add(expandBitUnpack);
  table.add(expandRearrange);
  table.add(expandExtract);
  table.add(expandInsert);
  table.add(expandConcat);
  table.add(expandLookup);
}

} // namespace hrx
