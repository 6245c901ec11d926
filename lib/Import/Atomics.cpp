// Atomic accesses, fences and barriers.
#include "Views.h"

#include "hrx/Dialect/Accessor.h"

namespace hrx {

using loom::Ordering;

static void demandAtomic(Parser &p, const Place &place, const LoomType &type, unsigned classes) {
  place.demandAccessed(type);
  p.demand(type.element->is(classes) && type.element->bits >= 8,
           describeClasses(classes) + " of a byte or more", type);
  p.demand(place.view.type.alignment == 0, "a view whose elements are aligned", place.view.type);
}

/// Reads an ordering that may not be one of `barred`.
static Ordering orderingEntry(Parser &p, const Dictionary &options, StringRef key,
                              ArrayRef<Ordering> barred = {}) {
  auto ordering = options.keyword<Ordering>(key);
  if (llvm::is_contained(barred, ordering))
    p.fail(options.token(key), Diag::BadParameter, "'" + key + "' here",
           "other than " + stringifyEnum(ordering));
  return ordering;
}

/// A `view.` op is one atomic; a `vector.` op is one for each lane, at an offset of its own.
static Place parseAtomicPlace(Parser &p, Operands &written) {
  Place place(p);
  written.push_back(place.view);
  if (p.op->text.starts_with("vector.")) {
    place.parseLaneOffsets();
    written.push_back(*place.laneOffsets);
  }
  return place;
}

/// `<` kind [`,` `noftz`] `>` value `,` place [`,` mask [`,` otherwise]] dictionary `:` types
static Operands parseUpdate(Parser &p) {
  bool givesOld = p.op->text.contains(".rmw");
  p.expect("<");
  auto kind = p.keyword<loom::AtomicKind>("atomic kind");
  // Subnormals are always kept: an instruction that would flush them is never chosen.
  if (p.accept(","))
    p.expect("noftz");
  p.expect(">");
  Operand value = p.operand(), mask, otherwise;
  p.expect(",");
  Operands written{value};
  Place place = parseAtomicPlace(p, written);
  demandAtomic(p, place, value.type, loom::combinesFloats(kind) ? loom::Float : loom::Integer);
  if (p.op->text.ends_with(".mask")) {
    p.expect(",");
    written.push_back(mask = p.operand(value.type.withElement("i1")));
    if (givesOld) {
      p.expect(",");
      written.push_back(otherwise = p.operand(value.type));
    }
  }
  Dictionary options(p, withCacheHints({"ordering", "scope"}));
  Ordering ordering = orderingEntry(p, options, "ordering");
  auto scope = options.keyword<loom::Scope>("scope");
  p.annotation(written);
  if (givesOld && p.accept("->"))
    demandResult(p, p.type(), value.type);

  Operation *update =
      place.laneOffsets
          ? p.b.make<loom::VectorUpdateOp>(givesOld ? value.value.getType() : Type(),
                                           place.address(), place.offsets(), value.value, ordering,
                                           scope, kind, mask.value, otherwise.value)
                .getOperation()
          : p.b.make<loom::AtomicUpdateOp>(kind, value.value, place.address(), ordering, scope);
  loom::setCacheHints(update, cacheHintsOf(options));
  return givesOld ? Operands{{update->getResult(0), value.type}} : Operands();
}

/// expected `,` value `,` place dictionary `:` types `->` type
static Operands parseExchange(Parser &p) {
  Operand expected = p.operand();
  p.expect(",");
  Operand value = p.operand(expected.type);
  p.expect(",");
  Operands written{value};
  Place place = parseAtomicPlace(p, written);
  demandAtomic(p, place, value.type, loom::FixedWidth);
  Dictionary options(p, withCacheHints({"success_ordering", "failure_ordering", "scope"}));
  Ordering success = orderingEntry(p, options, "success_ordering");
  Ordering failure =
      orderingEntry(p, options, "failure_ordering", {Ordering::Release, Ordering::AcqRel});
  auto scope = options.keyword<loom::Scope>("scope");
  demandResult(p, p.annotationTo(written), value.type);

  if (!place.laneOffsets)
    return {{exchange(p.b, expected.value, value.value, place.address(), success, scope, failure,
                      cacheHintsOf(options)),
             value.type}};
  auto old =
      p.b.make<loom::VectorExchangeOp>(place.address(), place.offsets(), value.value, success,
                                       scope, p.as(expected.value, value.type), failure);
  loom::setCacheHints(old, cacheHintsOf(options));
  return {{old, value.type}};
}

static Operands parseAtomicLoad(Parser &p) {
  Place place(p);
  Dictionary options(p, withCacheHints({"ordering", "scope"}));
  LoomType type = p.annotationTo(place.view);
  demandAtomic(p, place, type, loom::FixedWidth);
  Ordering ordering = orderingEntry(p, options, "ordering", {Ordering::Release, Ordering::AcqRel});
  auto load = p.b.make<loom::AtomicLoadOp>(type.lower(p.context), place.address(), ordering,
                                           options.keyword<loom::Scope>("scope"));
  loom::setCacheHints(load, cacheHintsOf(options));
  return {{load, type}};
}

static Operands parseAtomicStore(Parser &p) {
  Operand value = p.operand();
  p.expect(",");
  Place place(p);
  Dictionary options(p, withCacheHints({"ordering", "scope"}));
  p.annotation({value, place.view});
  demandAtomic(p, place, value.type, loom::FixedWidth);
  Ordering ordering = orderingEntry(p, options, "ordering", {Ordering::Acquire, Ordering::AcqRel});
  auto store = p.b.make<loom::AtomicStoreOp>(value.value, place.address(), ordering,
                                             options.keyword<loom::Scope>("scope"));
  loom::setCacheHints(store, cacheHintsOf(options));
  return {};
}

/// December: `scope` `(` scope `)` `ordering` `(` ordering `)`.  June: a dictionary of the two.
static std::pair<Ordering, loom::Scope> parseSynchronization(Parser &p) {
  if (p.at("{")) {
    Dictionary options(p, {"ordering", "scope"});
    return {options.keyword<Ordering>("ordering"), options.keyword<loom::Scope>("scope")};
  }
  auto clause = [&](StringRef name) -> const Token & {
    p.expect(name);
    p.expect("(");
    const Token &word = p.expect(Token::Word);
    p.expect(")");
    return word;
  };
  auto scope = p.keyword<loom::Scope>(clause("scope"), "scope");
  return {p.keyword<Ordering>(clause("ordering"), "ordering"), scope};
}

/// `<` space `>` synchronization
template <typename Op> static Op parseBarrier(Parser &p) {
  p.expect("<");
  bool isGlobal = p.choose("space to order", {"workgroup", "global"}) == 1;
  p.expect(">");
  auto [ordering, scope] = parseSynchronization(p);
  if (scope != loom::Scope::Subgroup && scope != loom::Scope::Workgroup)
    p.fail(*p.op, Diag::BadParameter, "a barrier's scope", "subgroup or workgroup");
  return p.b.make<Op>(isGlobal ? loom::MemorySpace::Global : loom::MemorySpace::Workgroup, ordering,
                      scope);
}

void addAtomicOps(OpTable &table) {
  table.add({"view.atomic.rmw", "view.atomic.reduce"},
            "<addi> %x, %w[%i] {ordering = relaxed, scope = device} : T, VIEW",
            "Updates an element. `rmw` gives the old value.", parseUpdate);
  table.add({"vector.atomic.rmw", "vector.atomic.reduce"},
            "<addi> %v, %w[%i][%at] {ordering = relaxed, scope = device} : T, VIEW, AT",
            "Updates an element for each lane. `rmw` gives the old values.", parseUpdate);
  table.add("vector.atomic.rmw.mask",
            "<addi> %v, %w[%i][%at], %mask, %else {ordering = relaxed, scope = device} "
            ": T, VIEW, AT, MASK, T",
            "Updates for the true lanes, and gives the old values.", parseUpdate);
  table.add("vector.atomic.reduce.mask",
            "<addi> %v, %w[%i][%at], %mask {ordering = relaxed, scope = device} "
            ": T, VIEW, AT, MASK",
            "Updates for the true lanes.", parseUpdate);
  table.add("view.atomic.cmpxchg",
            "%old, %new, %w[%i] {success_ordering = acq_rel, failure_ordering = acquire, "
            "scope = device} : T, VIEW -> T",
            "Stores if it finds `old`. Gives what it found.", parseExchange);
  table.add("vector.atomic.cmpxchg",
            "%old, %new, %w[%i][%at] {success_ordering = acq_rel, failure_ordering = acquire, "
            "scope = device} : T, VIEW, AT -> T",
            "`view.atomic.cmpxchg` for each lane.", parseExchange);
  table.add("view.atomic.load", "%w[%i] {ordering = acquire, scope = system} : VIEW -> T",
            "Loads atomically.", parseAtomicLoad);
  table.add("view.atomic.store", "%x, %w[%i] {ordering = release, scope = system} : T, VIEW",
            "Stores atomically.", parseAtomicStore);

  table.add("buffer.fence", "scope(system) ordering(acquire)", "Orders memory, without waiting.",
            [](Parser &p) {
              auto [ordering, scope] = parseSynchronization(p);
              p.b.make<loom::FenceOp>(ordering, scope);
              return Operands();
            });

  table.add("kernel.barrier", "<workgroup> scope(workgroup) ordering(acq_rel)",
            "Waits for the scope, and orders a space.", [](Parser &p) {
              parseBarrier<loom::BarrierOp>(p);
              return Operands();
            });

  static const LoomType phase{.kind = LoomType::Handle, .name = "kernel.barrier.phase"};
  table.add("kernel.barrier.arrive",
            "<workgroup> scope(workgroup) ordering(acq_rel) -> kernel.barrier.phase",
            "The first half of a barrier.", [](Parser &p) -> Operands {
              Value arrived = parseBarrier<loom::BarrierArriveOp>(p);
              p.expect("->");
              p.expect(phase.name);
              return {{arrived, phase}};
            });
  table.add("kernel.barrier.wait", "%phase : kernel.barrier.phase", "The second half of a barrier.",
            [](Parser &p) {
              Operand arrived = p.operand(phase);
              p.annotation(arrived);
              p.b.make<loom::BarrierWaitOp>(arrived.value);
              return Operands();
            });
}

} // namespace hrx
