// Short names for the arithmetic that expansions and lowerings are written in.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, at its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  template <typename Op, typename... Args> Op make(Args &&...args) {
    return Op::create(*this, getLoc(), std::forward<Args>(args)...);
  }

  /// Constants of a scalar type, or the same in every lane of a vector type.
  Value constant(Type type, TypedAttr element);
  Value integer(Type type, int64_t value);
  Value floating(Type type, double value);
  /// The same for the type of `model`, which may be a vector whose size is still to come.
  Value integerLike(Value model, int64_t value);
  Value floatingLike(Value model, double value);
  Value constantLike(Value model, Value scalarConstant);
  Value i32(int64_t value) { return integer(getI32Type(), value); }
  Value i64(int64_t value) { return integer(getI64Type(), value); }

  /// Wrapping integer arithmetic that folds constants and identities as it goes.
  Value add(Value a, Value b);
  Value sub(Value a, Value b);
  Value mul(Value a, Value b);
  Value add(Value a, int64_t b) { return add(a, integerLike(a, b)); }
  Value mul(Value a, int64_t b) { return mul(a, integerLike(a, b)); }
  Value mask(Value a, int64_t bits);
  Value shiftLeft(Value a, int64_t count);
  Value shiftRight(Value a, int64_t count, bool isSigned = false);
  Value compare(arith::CmpIPredicate predicate, Value a, Value b);
  Value compare(arith::CmpIPredicate predicate, Value a, int64_t b);
  Value select(Value condition, Value ifTrue, Value ifFalse);

  /// Converts each integer lane to `bits`.
  Value resize(Value value, unsigned bits, bool isSigned = false);
  /// Converts each float lane to `element`, rounding at most once.
  Value convertFloat(Value value, Type element);
  /// The same bits as another type; either may be a scalar or a vector.
  Value reinterpret(Value value, Type type);

  /// The lanes of a vector. A scalar is its own one lane.
  SmallVector<Value> lanes(Value value);
  /// The inverse of `lanes`.
  Value fromLanes(Type type, ValueRange lanes);
  Value lane(Value vector, int64_t position);
  /// Lane i of the result is lane `positions[i]` of `first` followed by `second`.
  Value shuffle(Value first, Value second, ArrayRef<int64_t> positions);
  Value slice(Value vector, int64_t start, int64_t count);
  Value splat(Value scalar, Type type);
  /// Applies `function` to the operands' lanes, one position at a time.
  Value mapLanes(Type result, ValueRange operands, function_ref<Value(ValueRange)> function);

  Value combine(loom::Combiner kind, Value a, Value b, arith::FastMathFlags flags = {});
  /// The value that `combine` leaves every other unchanged with.
  Value identity(loom::Combiner kind, Type type);

  /// Runs `body` only where `condition` holds. Gives its value there, and elsewhere
  /// `otherwise`; both are null for a body that has only effects.
  Value guarded(Value condition, Value otherwise, function_ref<Value()> body);
};

/// Replaces the uses of `op`'s results and erases it.
void replaceOp(Operation *op, ValueRange values);

/// Erases every op in `region` that has neither uses nor effects.
void eraseDeadOps(Region &region);

} // namespace hrx
