#include "hrx/Dialect/Emitter.h"

#include "mlir/IR/TypeUtilities.h"

namespace hrx {

using loom::Combiner;

Value Emitter::constant(Type type, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(type))
    element = DenseElementsAttr::get(vector, Attribute(element));
  return make<arith::ConstantOp>(element);
}

Value Emitter::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  APInt bits = APInt(64, value, true).sextOrTrunc(element.getIntOrFloatBitWidth());
  return constant(type, getIntegerAttr(element, bits));
}

Value Emitter::floating(Type type, double value) {
  return constant(type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value Emitter::integerLike(Value model, int64_t value) {
  return isa<TensorType>(model.getType())
             ? constantLike(model, integer(getElementTypeOrSelf(model), value))
             : integer(model.getType(), value);
}

Value Emitter::floatingLike(Value model, double value) {
  return constantLike(model, floating(getElementTypeOrSelf(model), value));
}

Value Emitter::constantLike(Value model, Value scalarConstant) {
  if (!isa<ShapedType>(model.getType()))
    return scalarConstant;
  if (isa<VectorType>(model.getType()))
    return constant(model.getType(), scalarConstant.getDefiningOp<arith::ConstantOp>().getValue());
  Value count = make<loom::LanesOp>(model);
  Value filled = make<loom::SplatOp>(model.getType(), scalarConstant);
  make<loom::HasLanesOp>(filled, count);
  return filled;
}

Value Emitter::add(Value a, Value b) { return createOrFold<arith::AddIOp>(a, b); }
Value Emitter::sub(Value a, Value b) { return createOrFold<arith::SubIOp>(a, b); }
Value Emitter::mul(Value a, Value b) { return createOrFold<arith::MulIOp>(a, b); }

Value Emitter::mask(Value a, int64_t bits) {
  return createOrFold<arith::AndIOp>(a, integerLike(a, bits));
}

Value Emitter::shiftLeft(Value a, int64_t count) {
  return count == 0 ? a : make<arith::ShLIOp>(a, integerLike(a, count));
}

Value Emitter::shiftRight(Value a, int64_t count, bool isSigned) {
  if (count == 0)
    return a;
  if (isSigned)
    return make<arith::ShRSIOp>(a, integerLike(a, count));
  return make<arith::ShRUIOp>(a, integerLike(a, count));
}

Value Emitter::compare(arith::CmpIPredicate predicate, Value a, Value b) {
  return make<arith::CmpIOp>(predicate, a, b);
}

Value Emitter::compare(arith::CmpIPredicate predicate, Value a, int64_t b) {
  return compare(predicate, a, integerLike(a, b));
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  return make<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Value Emitter::resize(Value value, unsigned bits, bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = loom::withElement(value.getType(), getIntegerType(bits));
  if (bits == from)
    return value;
  if (bits < from)
    return make<arith::TruncIOp>(type, value);
  if (isSigned)
    return make<arith::ExtSIOp>(type, value);
  return make<arith::ExtUIOp>(type, value);
}

Value Emitter::convertFloat(Value value, Type element) {
  Type from = getElementTypeOrSelf(value);
  if (from == element)
    return value;
  Type type = loom::withElement(value.getType(), element);
  if (from.getIntOrFloatBitWidth() == element.getIntOrFloatBitWidth())
    value = convertFloat(value, getF32Type());
  else if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return make<arith::ExtFOp>(type, value);
  return make<arith::TruncFOp>(type, value);
}

Value Emitter::reinterpret(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (!isa<VectorType>(value.getType())) {
    if (!isa<VectorType>(type))
      return make<arith::BitcastOp>(type, value);
    return reinterpret(splat(value, VectorType::get(1, value.getType())), type);
  }
  if (!isa<VectorType>(type))
    return lane(reinterpret(value, VectorType::get(1, type)), 0);
  return make<vector::BitCastOp>(cast<VectorType>(type), value);
}

Value Emitter::lane(Value vector, int64_t position) {
  if (auto elements = vector.getDefiningOp<vector::FromElementsOp>())
    return elements.getElements()[position];
  return make<vector::ExtractOp>(vector, position);
}

SmallVector<Value> Emitter::lanes(Value value) {
  if (!isa<VectorType>(value.getType()))
    return {value};
  return llvm::map_to_vector(llvm::seq(loom::laneCount(value.getType())),
                             [&](int64_t position) { return lane(value, position); });
}

Value Emitter::fromLanes(Type type, ValueRange lanes) {
  return isa<VectorType>(type) ? make<vector::FromElementsOp>(type, lanes) : lanes.front();
}

Value Emitter::shuffle(Value first, Value second, ArrayRef<int64_t> positions) {
  return make<vector::ShuffleOp>(first, second, positions);
}

Value Emitter::slice(Value vector, int64_t start, int64_t count) {
  if (count == loom::laneCount(vector.getType()))
    return vector;
  return shuffle(vector, vector, llvm::to_vector(llvm::seq(start, start + count)));
}

Value Emitter::splat(Value scalar, Type type) {
  return isa<VectorType>(type) ? make<vector::BroadcastOp>(type, scalar) : scalar;
}

Value Emitter::mapLanes(Type result, ValueRange operands,
                        function_ref<Value(ValueRange)> function) {
  auto columns = llvm::map_to_vector(operands, [&](Value operand) { return lanes(operand); });
  SmallVector<Value> results;
  for (int64_t position : llvm::seq(loom::laneCount(result)))
    results.push_back(function(
        llvm::map_to_vector(columns, [&](ArrayRef<Value> column) { return column[position]; })));
  return fromLanes(result, results);
}

Value Emitter::combine(Combiner kind, Value a, Value b, arith::FastMathFlags flags) {
  // Each kind is spelt as the arith op that does it.
  OperationState state(getLoc(), ("arith." + stringifyEnum(kind)).str(), {a, b}, a.getType());
  if (loom::combinesFloats(kind))
    state.addAttribute("fastmath", arith::FastMathFlagsAttr::get(getContext(), flags));
  return OpBuilder::create(state)->getResult(0);
}

Value Emitter::identity(Combiner kind, Type type) {
  int64_t signedMax = llvm::maxIntN(getElementTypeOrSelf(type).getIntOrFloatBitWidth());
  switch (kind) {
  case Combiner::AddI:
  case Combiner::MaxUI:
  case Combiner::OrI:
  case Combiner::XOrI:
    return integer(type, 0);
  case Combiner::MulI:
    return integer(type, 1);
  case Combiner::MinUI:
  case Combiner::AndI:
    return integer(type, -1);
  case Combiner::MinSI:
    return integer(type, signedMax);
  case Combiner::MaxSI:
    return integer(type, ~signedMax);
  case Combiner::AddF:
    return floating(type, -0.0);
  case Combiner::MulF:
    return floating(type, 1.0);
  case Combiner::MinimumF:
    return floating(type, INFINITY);
  case Combiner::MaximumF:
    return floating(type, -INFINITY);
  case Combiner::MinNumF:
  case Combiner::MaxNumF:
    return floating(type, NAN);
  }
  llvm_unreachable("unknown combining kind");
}

Value Emitter::guarded(Value condition, Value otherwise, function_ref<Value()> body) {
  SmallVector<Type, 1> types;
  if (otherwise)
    types.push_back(otherwise.getType());
  auto branch = make<scf::IfOp>(types, condition, /*withElseRegion=*/bool(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  Value result = body();
  if (!otherwise)
    return {};
  make<scf::YieldOp>(result);
  setInsertionPointToStart(branch.elseBlock());
  make<scf::YieldOp>(otherwise);
  return branch.getResult(0);
}

void replaceOp(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

void eraseDeadOps(Region &region) {
  for (Block &block : region)
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
      for (Region &nested : op.getRegions())
        eraseDeadOps(nested);
      if (isOpTriviallyDead(&op))
        op.erase();
    }
}

} // namespace hrx
