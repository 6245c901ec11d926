// From elements and strides to bytes.
#include "hrx/Dialect/Accessor.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERVIEWS
#include "hrx/Transforms.h.inc"

/// An access outside its view is undefined, which bounds each index for the address's sake.
static Value insideExtent(Emitter &b, Value index, Value extent) {
  if (loom::integerValue(index))
    return index;
  if (std::optional<int64_t> size = loom::integerValue(extent))
    return b.make<loom::BoundedOp>(index, 0, std::max<int64_t>(*size, 1) - 1);
  Value inside = b.make<loom::PredicateOp>(loom::PredicateKind::Range,
                                           ValueRange{index, b.i64(0), b.add(extent, -1)});
  return b.make<loom::AssumeOp>(index.getType(), index, inside).getResult(0);
}

static void lowerElement(loom::ElementOp element) {
  Emitter b(element);
  Value elements = b.i64(0);
  for (auto [index, extent, stride] :
       llvm::zip(element.getIndices(), element.getExtents(), element.getStrides()))
    elements = b.add(elements, b.mul(insideExtent(b, index, extent), stride));
  Value bytes = b.mul(elements, int64_t(element.getElementBytes()));
  replaceOp(element, b.createOrFold<loom::AdvanceOp>(element.getBuffer(), bytes));
}

/// The address of each lane of a strided access; none if its lanes are next to each other.
template <typename Op> static SmallVector<Value> laneAddresses(Emitter &b, Op access, Type type) {
  Value step = access.getStep();
  access.getStepMutable().clear();
  if (!step || loom::integerValue(step) == 1 || loom::laneCount(type) == 1)
    return {};
  int64_t laneBytes = getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
  return llvm::map_to_vector(llvm::seq(loom::laneCount(type)), [&](int64_t lane) {
    return b.createOrFold<loom::AdvanceOp>(access.getAddress(), b.mul(step, lane * laneBytes));
  });
}

template <typename Op> static Accessor accessorLike(Emitter &b, Op access) {
  return {b, access.getAlignment(), access.getIsVolatile(), loom::cacheHints(access)};
}

static void splitStrided(loom::LoadOp load) {
  Emitter b(load);
  SmallVector<Value> lanes;
  for (Value address : laneAddresses(b, load, load.getType()))
    lanes.push_back(
        accessorLike(b, load).access(getElementTypeOrSelf(load.getType()), Value(), address));
  if (!lanes.empty())
    replaceOp(load, b.fromLanes(load.getType(), lanes));
}

static void splitStrided(loom::StoreOp store) {
  Emitter b(store);
  SmallVector<Value> addresses = laneAddresses(b, store, store.getValue().getType());
  for (auto [lane, address] : llvm::enumerate(addresses)) {
    Value element = b.lane(store.getValue(), int64_t(lane));
    accessorLike(b, store).access(element.getType(), element, address);
  }
  if (!addresses.empty())
    store.erase();
}

namespace {
struct LowerViewsPass : impl::LowerViewsBase<LowerViewsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto element = dyn_cast<loom::ElementOp>(op))
        lowerElement(element);
      else if (auto load = dyn_cast<loom::LoadOp>(op))
        splitStrided(load);
      else if (auto store = dyn_cast<loom::StoreOp>(op))
        splitStrided(store);
    });
  }
};
} // namespace

} // namespace hrx
