// Plain, masked, gathered and compressed loads and stores.
#include "Views.h"

#include "mlir/IR/TypeUtilities.h"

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

/// Builds the accesses of one op.
struct Accessor {
  Emitter &b;
  unsigned alignment;
  bool isVolatile = false;
  bool nonTemporal = false;

  /// Stores `value` or, if there is none, loads a `type`. An i1 takes a byte.
  Value access(Type type, Value value, Value address, Value step = {}) const {
    bool isTruth = getElementTypeOrSelf(type).isInteger(1);
    if (value) {
      b.make<loom::StoreOp>(isTruth ? b.resize(value, 8) : value, address, step, alignment,
                            isVolatile, nonTemporal);
      return {};
    }
    Value loaded = b.make<loom::LoadOp>(isTruth ? loom::withElement(type, b.getI8Type()) : type,
                                        address, step, alignment, isVolatile, nonTemporal);
    return isTruth ? b.compare(arith::CmpIPredicate::ne, loaded, 0) : loaded;
  }
};
} // namespace

/// One access for each row along the last axis.
static Value accessRows(const Accessor &accessor, const Place &place, const LoomType &type,
                        Value stored) {
  Emitter &b = accessor.b;
  Type lowered = type.lower(b.getContext());
  if (type.kind == LoomType::Scalar)
    return accessor.access(lowered, stored, place.address());
  int64_t length = type.shape().back();
  Type row = VectorType::get(length, getElementTypeOrSelf(lowered));
  SmallVector<Value> lanes;
  for (int64_t start = 0; start < type.lanes(); start += length) {
    Value loaded = accessor.access(row, stored ? b.slice(stored, start, length) : Value(),
                                   place.laneAddress(type, start), place.strides.back());
    if (length == type.lanes())
      return loaded;
    if (loaded)
      llvm::append_range(lanes, b.lanes(loaded));
  }
  return stored ? Value() : b.fromLanes(lowered, lanes);
}

Value accessVector(Emitter &b, const Place &place, const LoomType &type, Value stored) {
  return accessRows({b, place.alignment()}, place, type, stored);
}

/// One access for each lane that `mask`, if there is one, lets through.
static Value accessLanes(const Accessor &accessor, const Place &place, const LoomType &type,
                         Value stored, Value mask, Value otherwise, bool compressed) {
  Emitter &b = accessor.b;
  Type element = type.element->lower(b.getContext());
  Value used = b.i64(0);
  SmallVector<Value> lanes;
  for (int64_t lane : llvm::seq(type.lanes())) {
    auto access = [&] {
      return accessor.access(element, stored ? b.lane(stored, lane) : Value(),
                             compressed ? place.address(used) : place.laneAddress(type, lane));
    };
    Value active = mask ? b.lane(mask, lane) : Value();
    lanes.push_back(active ? b.guarded(active, stored ? Value() : b.lane(otherwise, lane), access)
                           : access());
    if (compressed)
      used = b.add(used, b.resize(active, 64));
  }
  return stored ? Value() : b.fromLanes(type.lower(b.getContext()), lanes);
}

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

  Accessor accessor{p.b, place.alignment(), isVolatile,
                    hints.has("cache_temporal") &&
                        hints.token("cache_temporal").text == "non_temporal"};
  Value loaded = form & (Masked | Gathered)
                     ? accessLanes(accessor, place, type, stored.value, mask.value, otherwise.value,
                                   form & Compressed)
                     : accessRows(accessor, place, type, stored.value);
  return loaded ? Operands{{loaded, type}} : Operands();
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
              return Operands();
            });
}

} // namespace hrx
