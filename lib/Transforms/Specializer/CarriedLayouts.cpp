#include "CarriedLayouts.h"

#include "hrx/Dialect/Limits.h"

namespace hrx {

Type carriedType(Type type) {
  if (!isa<loom::EncodingType>(type))
    return type;
  return VectorType::get(limits::viewRank + 1, IntegerType::get(type.getContext(), 64));
}

static Value pack(Emitter &b, Value layout, DenseMap<Value, Value> &packed, int64_t depth = 0) {
  if (!isa<loom::EncodingType>(layout.getType()))
    return layout;
  if (Value known = packed.lookup(layout))
    return known;
  if (auto choice = layout.getDefiningOp<arith::SelectOp>(); choice && depth < limits::nesting) {
    Value ifTrue = pack(b, choice.getTrueValue(), packed, depth + 1);
    Value ifFalse = ifTrue ? pack(b, choice.getFalseValue(), packed, depth + 1) : Value();
    return packed[layout] = ifFalse ? b.select(choice.getCondition(), ifTrue, ifFalse) : Value();
  }
  auto strided = layout.getDefiningOp<loom::LayoutOp>();
  if (!strided)
    return {};
  SmallVector<Value> lanes(strided.getStrides());
  lanes.resize(limits::viewRank, b.i64(0));
  lanes.push_back(b.i64(strided.getStrides().empty()));
  return b.fromLanes(carriedType(layout.getType()), lanes);
}

LogicalResult packLayouts(Operation *op) {
  Emitter b(op);
  DenseMap<Value, Value> packed;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = pack(b, operand.get(), packed);
    if (!value)
      return failure();
    operand.set(value);
  }
  for (Value result : op->getResults())
    result.setType(carriedType(result.getType()));
  return success();
}

Value carriedStride(Emitter &b, Value packed, uint64_t axis, Value dense) {
  return b.select(b.compare(arith::CmpIPredicate::ne, b.lane(packed, limits::viewRank), 0), dense,
                  b.lane(packed, int64_t(axis)));
}

} // namespace hrx
