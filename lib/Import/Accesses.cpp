// Plain, masked, gathered and compressed loads and stores.
#include "Views.h"

#include "hrx/Dialect/Accessor.h"

namespace hrx {

namespace {
enum Form : uint8_t {
  Load = 0,
  Store = 1,
  Masked = 2,
  /// Each lane has an offset of its own.
  Gathered = 4,
  /// The true lanes use consecutive elements.
  Compressed = 8,
};
} // namespace

/// [`<volatile>`] [value `,`] place [`[` offsets `]`] [`,` mask [`,` otherwise]] [hints]
/// `:` the operands' types [`->` type]
static Operands parseAccess(Parser &p, unsigned form) {
  bool isVolatile = p.accept("<");
  if (isVolatile) {
    p.expect("volatile");
    p.expect(">");
  }
  Operands written;
  Operand stored, mask, otherwise;
  if (form & Store) {
    written.push_back(stored = p.operand());
    p.expect(",");
  }
  Place place(p);
  written.push_back(place.view);
  if (form & Gathered) {
    place.parseLaneOffsets();
    written.push_back(*place.laneOffsets);
  }
  if (form & Masked) {
    p.expect(",");
    written.push_back(mask = p.operand());
    if (!(form & Store)) {
      p.expect(",");
      written.push_back(otherwise = p.operand());
    }
  }
  Dictionary hints(p, withCacheHints());
  LoomType type = form & Store ? stored.type : otherwise.type;
  if (form & (Store | Masked))
    p.annotation(written);
  else
    type = p.annotationTo(written);
  place.demandAccessed(type);
  if (form & Masked)
    p.check(mask, type.withElement("i1"));

  Value origin = place.address();
  if (type.kind == LoomType::Scalar) {
    Accessor accessor{p.b, place.alignment(), isVolatile, cacheHintsOf(hints)};
    Value loaded = accessor.access(type.lower(p.context), stored.value, origin);
    return loaded ? Operands{{loaded, type}} : Operands();
  }
  SmallVector<Value> shape = materialize(p.b, type.extents);
  bool isCompressed = form & Compressed;
  if (form & Store) {
    auto store =
        p.b.make<loom::VectorStoreOp>(origin, stored.value, shape, place.offsets(), mask.value,
                                      place.alignment(), isVolatile, isCompressed);
    loom::setCacheHints(store, cacheHintsOf(hints));
    return {};
  }
  Operand loaded =
      p.makeSized<loom::VectorLoadOp>(type, origin, otherwise.value, shape, place.offsets(),
                                      mask.value, place.alignment(), isVolatile, isCompressed);
  loom::setCacheHints(loaded.value.getDefiningOp(), cacheHintsOf(hints));
  return {loaded};
}

void addAccessOps(OpTable &table) {
  auto access = [](unsigned form) { return [form](Parser &p) { return parseAccess(p, form); }; };
  table.add({"view.load", "vector.load"}, "[<volatile>] %w[%i] : VIEW -> T",
            "Loads. A vector lies along the last axes.", access(Load));
  table.add({"view.store", "vector.store"}, "[<volatile>] %x, %w[%i] : T, VIEW",
            "Stores. A vector lies along the last axes.", access(Store));
  table.add("vector.load.mask", "%w[%i], %mask, %else : VIEW, MASK, T", "Loads the true lanes.",
            access(Load | Masked));
  table.add("vector.store.mask", "%v, %w[%i], %mask : T, VIEW, MASK", "Stores the true lanes.",
            access(Store | Masked));
  table.add("vector.load.expand", "%w[%i], %mask, %else : VIEW, MASK, T",
            "Loads the true lanes from consecutive elements.", access(Load | Masked | Compressed));
  table.add("vector.store.compress", "%v, %w[%i], %mask : T, VIEW, MASK",
            "Stores the true lanes in consecutive elements.", access(Store | Masked | Compressed));
  table.add("vector.gather", "%w[%i][%at] : VIEW, AT -> T", "Loads each lane from its own offset.",
            access(Load | Gathered));
  table.add("vector.scatter", "%v, %w[%i][%at] : T, VIEW, AT",
            "Stores each lane at its own offset.", access(Store | Gathered));
  table.add("vector.gather.mask", "%w[%i][%at], %mask, %else : VIEW, AT, MASK, T",
            "Gathers the true lanes.", access(Load | Gathered | Masked));
  table.add("vector.scatter.mask", "%v, %w[%i][%at], %mask : T, VIEW, AT, MASK",
            "Scatters the true lanes.", access(Store | Gathered | Masked));

  // A hint, and these chips have no instruction for it.
  table.add("view.prefetch", "%w[%i] {intent = read, locality = l2} : VIEW", "No effect.",
            [](Parser &p) {
              Place place(p);
              Dictionary hints(p, {"intent", "locality"});
              p.annotation(place.view);
              p.b.make<loom::PrefetchOp>(place.address(), hints.attributes(hints.keys()));
              return Operands();
            });
}

} // namespace hrx
