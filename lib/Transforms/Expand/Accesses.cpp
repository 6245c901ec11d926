// Loads, stores and atomics of vectors, as accesses to rows or to single elements.
#include "Accesses.h"
#include "Expand.h"
#include "Shapes.h"

#include "mlir/IR/Matchers.h"

namespace hrx {

/// The address of the element `offsets` further along the last axes.
static Value addressAfter(Emitter &b, loom::ElementOp origin, ArrayRef<Value> offsets) {
  SmallVector<Value> indices = origin.getIndices();
  for (auto [index, offset] : llvm::zip(llvm::reverse(indices), llvm::reverse(offsets)))
    index = b.add(index, offset);
  return b.make<loom::ElementOp>(origin.getBuffer(), indices, origin.getExtents(),
                                 origin.getStrides(), origin.getElementBytes());
}

static Value addressInShape(Emitter &b, loom::ElementOp origin, ArrayRef<int64_t> shape,
                            int64_t lane) {
  return addressAfter(b, origin,
                      llvm::map_to_vector(delinearize(lane, computeStrides(shape)),
                                          [&](int64_t offset) { return b.i64(offset); }));
}

template <typename Op> static loom::ElementOp originOf(Op op) {
  return cast<loom::ElementOp>(op.getOrigin().getDefiningOp());
}

template <typename Op> static Value gatheredAddress(Emitter &b, Op op, int64_t lane) {
  return addressAfter(b, originOf(op),
                      b.resize(b.lane(op.getOffsets(), lane), 64, /*isSigned=*/true));
}

Value accessRows(const Accessor &accessor, loom::ElementOp origin, ArrayRef<int64_t> shape,
                 Type vector, Value stored) {
  Emitter &b = accessor.b;
  int64_t length = shape.back(), count = loom::laneCount(vector);
  Type row = VectorType::get(length, getElementTypeOrSelf(vector));
  SmallVector<Value> lanes;
  for (int64_t start = 0; start < count; start += length) {
    Value part = stored ? b.slice(stored, start, length) : Value();
    Value loaded = accessor.access(row, part, addressInShape(b, origin, shape, start),
                                   origin.getStrides().back());
    if (length == count)
      return loaded;
    if (loaded)
      llvm::append_range(lanes, b.lanes(loaded));
  }
  return stored ? Value() : b.fromLanes(vector, lanes);
}

/// Runs `access` unless there is an `active` and it is false. That gives a lane of `otherwise`.
static Value ifActive(Emitter &b, Value active, Value otherwise, int64_t lane,
                      function_ref<Value()> access) {
  return active ? b.guarded(active, otherwise ? b.lane(otherwise, lane) : Value(), access)
                : access();
}

/// Storing a `loom.poison` is an error, but a mask may leave that lane out. So it is then taken
/// from the vector, where the check does not see it.
static Value laneToStore(Emitter &b, Value stored, Value mask, int64_t lane) {
  Value element = b.lane(stored, lane);
  bool mayBeSkipped = mask && !matchPattern(mask, m_One());
  return mayBeSkipped && element.getDefiningOp<loom::PoisonOp>()
             ? b.make<vector::ExtractOp>(stored, lane)
             : element;
}

template <typename Op>
static Value expandAccess(Emitter &b, Op op, Type vector, Value stored, Value otherwise) {
  Accessor accessor{b, op.getAlignment(), op.getIsVolatile(), loom::cacheHints(op)};
  Coordinates shape = sizesOf(op.getShape());
  if (!op.getMask() && !op.getOffsets())
    return accessRows(accessor, originOf(op), shape, vector, stored);

  Value used = b.i64(0);
  SmallVector<Value> lanes;
  for (int64_t lane : llvm::seq(loom::laneCount(vector))) {
    Value active = op.getMask() ? b.lane(op.getMask(), lane) : Value();
    lanes.push_back(ifActive(b, active, otherwise, lane, [&] {
      Value element = stored ? laneToStore(b, stored, op.getMask(), lane) : Value();
      return accessor.access(getElementTypeOrSelf(vector), element,
                             op.getCompressed() ? addressAfter(b, originOf(op), used)
                             : op.getOffsets()  ? gatheredAddress(b, op, lane)
                                                : addressInShape(b, originOf(op), shape, lane));
    }));
    if (op.getCompressed())
      used = b.add(used, b.resize(active, 64));
  }
  return stored ? Value() : b.fromLanes(vector, lanes);
}

static Value expandLoad(Emitter &b, loom::VectorLoadOp op) {
  return expandAccess(b, op, op.getType(), {}, op.getOtherwise());
}

static Value expandStore(Emitter &b, loom::VectorStoreOp op) {
  return expandAccess(b, op, op.getValue().getType(), op.getValue(), {});
}

static Value expandUpdate(Emitter &b, loom::VectorUpdateOp op) {
  SmallVector<Value> lanes = b.lanes(op.getValue());
  for (int64_t lane : llvm::seq<int64_t>(lanes.size())) {
    Value active = op.getMask() ? b.lane(op.getMask(), lane) : Value();
    lanes[lane] = ifActive(b, active, op.getOtherwise(), lane, [&] {
      auto update = b.make<loom::AtomicUpdateOp>(
          op.getKind(), lanes[lane], gatheredAddress(b, op, lane), op.getOrdering(), op.getScope());
      loom::setCacheHints(update, loom::cacheHints(op));
      return update;
    });
  }
  return op.getOld() ? b.fromLanes(op.getOld().getType(), lanes) : Value();
}

static Value expandExchange(Emitter &b, loom::VectorExchangeOp op) {
  int64_t lane = 0;
  return b.mapLanes(op.getType(), {op.getExpected(), op.getValue()}, [&](ValueRange x) {
    return exchange(b, x[0], x[1], gatheredAddress(b, op, lane++), op.getOrdering(), op.getScope(),
                    op.getFailureOrdering(), loom::cacheHints(op));
  });
}

void addAccessExpansions(ExpansionTable &table) {
  table.add(expandLoad);
  table.add(expandStore);
  table.add(expandUpdate);
  table.add(expandExchange);
}

} // namespace hrx
