// Launch queries, and ops that work-items carry out together.
#include "Shapes.h"

namespace hrx {

using arith::CmpIPredicate;
using loom::QueryKind;
using loom::Scope;
using loom::ShuffleMode;

/// [`<` axis `>`] `:` `index`
static OpSyntax query(bool hasAxis, std::function<Value(Emitter &, unsigned)> build) {
  return [hasAxis, build = std::move(build)](Parser &p) -> Operands {
    unsigned axis = 0;
    if (hasAxis) {
      p.expect("<");
      axis = p.choose("axis", {"x", "y", "z"});
      p.expect(">");
    }
    p.expect(":");
    p.expect("index");
    return {{build(p.b, axis), LoomType::scalar("index")}};
  };
}

static OpSyntax query(QueryKind kind) {
  return query(kind < QueryKind::SubgroupId,
               [=](Emitter &b, unsigned axis) { return b.make<loom::QueryOp>(kind, axis); });
}

static Value laneNumber(Emitter &b) {
  return b.resize(b.make<loom::QueryOp>(QueryKind::LaneId), 32);
}

static Value truth(Emitter &b) { return b.integer(b.getI1Type(), 1); }

/// Whether the bit for `lane`, modulo 64, is set in a ballot.
static Value hasLane(Emitter &b, Value ballot, Value lane) {
  return b.resize(b.make<arith::ShRUIOp>(ballot, b.resize(b.mask(lane, 63), 64)), 1);
}

static Value readLane(Emitter &b, Value value, Value lane) {
  Value width = b.resize(b.make<loom::QueryOp>(QueryKind::SubgroupSize), 32);
  return b.make<loom::ShuffleOp>(value, ShuffleMode::Index, lane, width);
}

static Operand parseShared(Parser &p) {
  Operand value = p.operand();
  p.demand(value.type.kind == LoomType::Scalar || value.type.kind == LoomType::Vector,
           "a scalar or a vector", value.type);
  return value;
}

static Scope scopeOfOp(const Parser &p) {
  return p.op->text.starts_with("kernel.workgroup.") ? Scope::Workgroup : Scope::Subgroup;
}

/// `<` mode `>` value `,` distance `,` width `:` types. Also gives whether the source lane takes
/// part.
static Operands parseShuffle(Parser &p) {
  p.expect("<");
  auto mode = p.keyword<ShuffleMode>("shuffle mode");
  p.expect(">");
  Operand value = parseShared(p);
  p.expect(",");
  Operand distance = p.operand(LoomType::scalar("i32"));
  p.expect(",");
  Operand width = p.operand(LoomType::scalar("i32"));
  p.annotation({value, distance, width});

  Emitter &b = p.b;
  Value lane = laneNumber(b);
  Value position = b.make<arith::AndIOp>(lane, b.add(width.value, -1));
  Value source = mode == ShuffleMode::Up     ? b.sub(position, distance.value)
                 : mode == ShuffleMode::Down ? b.add(position, distance.value)
                 : mode == ShuffleMode::Xor  ? b.make<arith::XOrIOp>(position, distance.value)
                                             : distance.value;
  Value isActive =
      hasLane(b, b.make<loom::BallotOp>(truth(b)), b.add(b.sub(lane, position), source));
  return {{b.make<loom::ShuffleOp>(value.value, mode, distance.value, width.value), value.type},
          {b.make<arith::AndIOp>(b.compare(CmpIPredicate::ult, source, width.value), isActive),
           LoomType::scalar("i1")}};
}

/// Combines `total` with `size` lanes that lie `stride` apart, one at a time. A scan takes only
/// those whose number is in the relation `taken` to the own.
static Value combineStrided(Emitter &b, loom::Combiner kind, Value total, Value value, int64_t size,
                            int64_t stride, std::optional<CmpIPredicate> taken) {
  Value lane = laneNumber(b), active = b.make<loom::BallotOp>(truth(b));
  Value first = b.mask(lane, ~((size - 1) * stride));
  for (int64_t member : llvm::seq(size)) {
    Value peer = b.add(first, member * stride), counts = hasLane(b, active, peer);
    if (taken)
      counts = b.make<arith::AndIOp>(counts, b.compare(*taken, peer, lane));
    total = b.select(counts, b.combine(kind, total, readLane(b, value, peer)), total);
  }
  return total;
}

/// `<` kind `>` value [dictionary] `:` type
static Operands parseReduceOrScan(Parser &p) {
  bool isScan = p.op->text.ends_with(".scan");
  p.expect("<");
  auto kind = p.keyword<loom::Combiner>("combining kind");
  p.expect(">");
  Operand value = p.operand();
  demandCombines(p, kind, value.type);
  Scope scope = scopeOfOp(p);
  SmallVector<StringRef> keys;
  if (scope == Scope::Subgroup)
    keys.append({"cluster_size", "cluster_stride"});
  if (isScan)
    keys.append({"mode", "direction"});
  if (keys.empty() && p.at("{"))
    p.failExpected("':'");
  Dictionary options(p, keys);
  p.annotation(value);

  auto powerOfTwo = [&](StringRef key, int64_t limit) {
    int64_t number = options.integer(key, 1, limit);
    if (!llvm::isPowerOf2_64(number))
      p.fail(options.token(key), Diag::BadParameter, "'" + key + "'", "a power of two");
    return number;
  };
  IntegerAttr cluster;
  if (options.has("cluster_size") || options.has("cluster_stride"))
    cluster = p.b.getI64IntegerAttr(powerOfTwo("cluster_size", 64));
  int64_t stride =
      options.has("cluster_stride") ? powerOfTwo("cluster_stride", 64 / cluster.getInt()) : 1;
  bool exclusive =
      isScan && p.choose(options.token("mode"), "mode", {"inclusive", "exclusive"}) == 1;
  bool reverse =
      isScan && p.choose(options.token("direction"), "direction", {"forward", "reverse"}) == 1;
  if (stride != 1) {
    std::optional<CmpIPredicate> taken;
    if (isScan)
      taken = reverse ? (exclusive ? CmpIPredicate::ugt : CmpIPredicate::uge)
                      : (exclusive ? CmpIPredicate::ult : CmpIPredicate::ule);
    // What an exclusive scan starts from is its result in a cluster of one.
    Value start =
        exclusive
            ? p.b.make<loom::ScanOp>(value.value, kind, scope, p.b.getI64IntegerAttr(1), true,
                                     false)
            : p.b.constantLike(value.value, p.b.identity(kind, getElementTypeOrSelf(value.value)));
    return {{combineStrided(p.b, kind, start, value.value, cluster.getInt(), stride, taken),
             value.type}};
  }
  if (!isScan)
    return {{p.b.make<loom::ReduceOp>(value.value, kind, scope, cluster), value.type}};
  return {
      {p.b.make<loom::ScanOp>(value.value, kind, scope, cluster, exclusive, reverse), value.type}};
}

static Value holdsAnywhere(Emitter &b, Value predicate, Scope scope) {
  Value witnesses = scope == Scope::Subgroup
                        ? Value(b.make<loom::BallotOp>(predicate))
                        : b.make<loom::ReduceOp>(b.resize(predicate, 32), loom::Combiner::OrI,
                                                 scope, IntegerAttr());
  return b.compare(CmpIPredicate::ne, witnesses, 0);
}

static Value holdsEverywhere(Emitter &b, Value predicate, Scope scope) {
  auto negate = [&](Value value) { return b.make<arith::XOrIOp>(value, truth(b)); };
  return negate(holdsAnywhere(b, negate(predicate), scope));
}

static Operands parseVote(Parser &p) {
  Operand predicate = p.operand(LoomType::scalar("i1"));
  p.annotation(predicate);
  auto *vote = p.op->text.ends_with(".any") ? holdsAnywhere : holdsEverywhere;
  return {{vote(p.b, predicate.value, scopeOfOp(p)), predicate.type}};
}

static Operand asInteger(Parser &p, Value value, const LoomType &type) {
  p.demand(type.isScalar(loom::Integer), "an integer as its result", type);
  return {p.b.resize(value, type.element->bits), type};
}

/// The bits of a scalar that lanes match on, and the type of the mask that follows it.
static std::pair<Value, LoomType> parseMatched(Parser &p) {
  Operand value = p.operand();
  p.demand(value.type.kind == LoomType::Scalar, "a scalar", value.type);
  return {p.b.reinterpret(value.value, p.b.getIntegerType(value.type.element->bits)),
          p.annotationTo(value)};
}

static Operands parseMatchAny(Parser &p) {
  auto [bits, type] = parseMatched(p);
  return {asInteger(p, p.b.make<loom::MatchAnyOp>(bits), type)};
}

static Operands parseMatchAll(Parser &p) {
  auto [bits, type] = parseMatched(p);
  p.expect(",");
  p.expect("i1");
  Emitter &b = p.b;
  Value agrees = b.compare(CmpIPredicate::eq, bits, b.make<loom::FirstLaneOp>(bits));
  Value all = holdsEverywhere(b, agrees, Scope::Subgroup);
  return {asInteger(p, b.make<loom::BallotOp>(all), type), {all, LoomType::scalar("i1")}};
}

void addCollectiveOps(OpTable &table) {
  table.add("kernel.workitem.id", "<x> : index", "The work-item's position in its workgroup.",
            query(QueryKind::WorkitemId));
  table.add("kernel.workgroup.id", "<x> : index", "The workgroup's position in the grid.",
            query(QueryKind::WorkgroupId));
  table.add("kernel.workgroup.size", "<x> : index", "The number of work-items in a workgroup.",
            query(QueryKind::WorkgroupSize));
  table.add("kernel.workgroup.count", "<x> : index", "The number of workgroups.",
            query(QueryKind::WorkgroupCount));
  table.add("kernel.subgroup.id", ": index", "The wave's position in its workgroup.",
            query(QueryKind::SubgroupId));
  table.add("kernel.subgroup.lane.id", ": index", "The work-item's position in its wave.",
            query(QueryKind::LaneId));
  table.add({"kernel.subgroup.size", "target.subgroup.size"}, ": index",
            "The number of lanes in a wave.", query(QueryKind::SubgroupSize));
  table.add("kernel.subgroup.count", ": index", "The number of waves in a workgroup.",
            query(QueryKind::SubgroupCount));
  table.add("kernel.workitem.dispatch.id", "<x> : index", "The work-item's position in the grid.",
            query(true, [](Emitter &b, unsigned axis) {
              auto ask = [&](QueryKind kind) -> Value { return b.make<loom::QueryOp>(kind, axis); };
              return b.add(b.mul(ask(QueryKind::WorkgroupId), ask(QueryKind::WorkgroupSize)),
                           ask(QueryKind::WorkitemId));
            }));

  table.add("kernel.subgroup.shuffle", "<xor> %v, %d, %width : T, i32, i32",
            "Another lane's value, and its validity. Also `up`, `down`, `index`.", parseShuffle);
  table.add({"kernel.subgroup.reduce", "kernel.workgroup.reduce"}, "<addf> %v : T",
            "Combines every participant's value.", parseReduceOrScan);
  table.add({"kernel.subgroup.scan", "kernel.workgroup.scan"},
            "<addf> %v {mode = inclusive, direction = forward} : T",
            "Running totals. Also `exclusive`, `reverse`.", parseReduceOrScan);
  table.add({"kernel.subgroup.vote.any", "kernel.workgroup.vote.any"}, "%c : i1",
            "Whether it holds anywhere.", parseVote);
  table.add({"kernel.subgroup.vote.all", "kernel.workgroup.vote.all"}, "%c : i1",
            "Whether it holds everywhere.", parseVote);
  table.add("kernel.subgroup.match.any", "%v : T -> i64", "The lanes with the same value.",
            parseMatchAny);
  table.add("kernel.subgroup.match.all", "%v : T -> i64, i1",
            "The active lanes if all agree, and whether they do.", parseMatchAll);

  table.add("kernel.subgroup.broadcast", "%v from %lane : T, i32", "One lane's value.",
            [](Parser &p) -> Operands {
              Operand value = parseShared(p);
              p.expect("from");
              Operand lane = p.operand(LoomType::scalar("i32"));
              p.annotation({value, lane});
              return {{readLane(p.b, value.value, lane.value), value.type}};
            });

  table.add("kernel.subgroup.broadcast.first", "%v : T", "The first active lane's value.",
            [](Parser &p) -> Operands {
              Operand value = parseShared(p);
              p.annotation(value);
              return {{p.b.make<loom::FirstLaneOp>(value.value), value.type}};
            });

  table.add(
      "kernel.subgroup.vote.ballot", "%c : i1 -> i64", "A bit for each lane where it holds.",
      [](Parser &p) -> Operands {
        Operand predicate = p.operand(LoomType::scalar("i1"));
        return {asInteger(p, p.b.make<loom::BallotOp>(predicate.value), p.annotationTo(predicate))};
      });

  table.add("kernel.subgroup.active.mask", ": i64", "A bit for each active lane.",
            [](Parser &p) -> Operands {
              p.expect(":");
              return {asInteger(p, p.b.make<loom::BallotOp>(truth(p.b)), p.type())};
            });

  table.add("kernel.workgroup.vote.count", "%c : i1 -> i32",
            "The number of work-items where it holds.", [](Parser &p) -> Operands {
              Operand predicate = p.operand(LoomType::scalar("i1"));
              Value count =
                  p.b.make<loom::ReduceOp>(p.b.resize(predicate.value, 32), loom::Combiner::AddI,
                                           Scope::Workgroup, IntegerAttr());
              return {asInteger(p, count, p.annotationTo(predicate))};
            });
}

} // namespace hrx
