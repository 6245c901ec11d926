// Reductions and dot products within one work-item, and matching across a wave.
#include "Expand.h"
#include "Shapes.h"

namespace hrx {

static Value expandReduce(Emitter &b, loom::ReduceAxesOp op) {
  Coordinates shape = sizesOf(op.getShape()), strides(shape.size());
  int64_t kept = 1;
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(shape.size())))
    if (!llvm::is_contained(op.getAxes(), axis))
      strides[axis] = std::exchange(kept, kept * shape[axis]);

  SmallVector<Value> totals = b.lanes(op.getInitial());
  for (auto [at, lane] : llvm::zip(allCoordinates(shape), b.lanes(op.getSource()))) {
    Value &total = totals[positionAt(at, strides)];
    total = b.combine(op.getKind(), total, lane, op.getFlags());
  }
  return b.fromLanes(op.getType(), totals);
}

static Value expandFusedDot(Emitter &b, loom::FusedDotOp op) {
  SmallVector<Value> left = b.lanes(op.getLhs()), right = b.lanes(op.getRhs());
  SmallVector<Value> sums = b.lanes(op.getSums());
  size_t group = left.size() / sums.size();
  for (size_t i : llvm::seq(left.size()))
    sums[i / group] = b.make<math::FmaOp>(left[i], right[i], sums[i / group], op.getFlags());
  return b.fromLanes(op.getType(), sums);
}

static Value expandPairDot(Emitter &b, loom::PairDotOp op) {
  SmallVector<Value> sums = b.lanes(op.getSums());
  for (auto [pair, sum] : llvm::enumerate(sums)) {
    Value left = b.slice(op.getLhs(), int64_t(2 * pair), 2);
    sum = b.make<loom::FloatDotOp>(left, b.slice(op.getRhs(), int64_t(2 * pair), 2), sum);
  }
  return b.fromLanes(op.getType(), sums);
}

static Value expandWordDot(Emitter &b, loom::WordDotOp op) {
  Type words = op.getType();
  return b.mapLanes(
      words, {b.reinterpret(op.getLhs(), words), b.reinterpret(op.getRhs(), words), op.getSums()},
      [&](ValueRange x) {
        return b.make<loom::IntegerDotOp>(x[0], x[1], x[2], op.getBits(), op.getLhsSigned(),
                                          op.getRhsSigned());
      });
}

static Value expandQuantize(Emitter &b, loom::QuantizeOp op) {
  using enum arith::CmpFPredicate;
  bool tiesGoUp = op.getTiesGoUp();
  auto passes = op.getNanIsLast() ? (tiesGoUp ? UGE : UGT) : (tiesGoUp ? OGE : OGT);
  unsigned bits = getElementTypeOrSelf(op.getType()).getIntOrFloatBitWidth();
  Value values = op.getValues(), bins = b.integer(op.getType(), 0);
  for (Value threshold : b.lanes(op.getThresholds())) {
    Value passed = b.make<arith::CmpFOp>(passes, values, b.splat(threshold, values.getType()));
    bins = b.add(bins, b.resize(passed, bits));
  }
  return bins;
}

/// A lane matches if it agrees on every bit.
static Value expandMatchAny(Emitter &b, loom::MatchAnyOp op) {
  Value peers = b.make<loom::BallotOp>(b.integer(b.getI1Type(), 1));
  for (unsigned bit : llvm::seq(op.getValue().getType().getIntOrFloatBitWidth())) {
    Value isSet = b.resize(b.shiftRight(op.getValue(), bit), 1);
    Value others = b.make<loom::BallotOp>(isSet);
    Value differing = b.make<arith::XOrIOp>(others, b.resize(isSet, 64, /*isSigned=*/true));
    peers = b.make<arith::AndIOp>(peers, b.make<arith::XOrIOp>(differing, b.i64(-1)));
  }
  return peers;
}

void addReductionExpansions(ExpansionTable &table) {
  table.add(expandReduce);
  table.add(expandFusedDot);
  table.add(expandPairDot);
  table.add(expandWordDot);
  table.add(expandQuantize);
  table.add(expandMatchAny);
}

} // namespace hrx
