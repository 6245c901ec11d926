// Builds loops from copies of another's body. `loom-specialize` does any unrolling afterwards.
#pragma once

#include "hrx/Dialect/Emitter.h"

#include "mlir/IR/IRMapping.h"

namespace hrx {

class LoopBuilder : public Emitter {
public:
  using Values = SmallVector<Value>;
  using Body = function_ref<Values(Value counter, ValueRange carried)>;

  explicit LoopBuilder(scf::ForOp original) : Emitter(original), original(original) {}

  /// One pass through the original body.
  Values iteration(Value counter, ValueRange carried) {
    IRMapping values;
    values.map(original.getInductionVar(), counter);
    values.map(original.getRegionIterArgs(), carried);
    for (Operation &op : original.getBody()->without_terminator())
      clone(op, values);
    return llvm::map_to_vector(original.getYieldedValues(),
                               [&](Value value) { return values.lookupOrDefault(value); });
  }

  Values loop(Value lower, Value upper, int64_t step, ValueRange carried, Body body) {
    auto fill = [&](OpBuilder &, Location, Value counter, ValueRange current) {
      make<scf::YieldOp>(body(counter, current));
    };
    return make<scf::ForOp>(lower, upper, i64(step), carried, fill).getResults();
  }

  /// Runs the original body for `first` and the next `count - 1` values, `step` apart.
  Values unrolled(Value first, int64_t count, int64_t step, ValueRange carried) {
    if (count == 0)
      return carried;
    return loop(i64(0), i64(count * step), step, carried, [&](Value distance, ValueRange current) {
      make<loom::UnrollOp>(Value());
      return iteration(add(first, distance), current);
    });
  }

private:
  scf::ForOp original;
};

} // namespace hrx
