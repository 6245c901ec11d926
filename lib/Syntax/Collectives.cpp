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

static Operand parseShared(Parser &p) {
  Operand value = p.operand();
  p.demand(value.type.kind == LoomType::Scalar || value.type.kind == LoomType::Vector,
           "a scalar or a vector", value.type);
  return value;
}

static Scope scopeOfOp(const Parser &p) {
  return p.op->text.starts_with("kernel.workgroup.") ? Scope::Workgroup : Scope::Subgroup;
}

/// `<` mode `>` value `,` distance `,` width `:` types. Also gives whether the source lane exists.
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
  Value position = b.make<arith::AndIOp>(laneNumber(b), b.add(width.value, -1));
  Value source = mode == ShuffleMode::Up     ? b.sub(position, distance.value)
                 : mode == ShuffleMode::Down ? b.add(position, distance.value)
                                             : distance.value;
  return {{b.make<loom::ShuffleOp>(value.value, mode, distance.value, width.value), value.type},
          {b.compare(CmpIPredicate::ult, source, width.value), LoomType::scalar("i1")}};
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

  if (options.has("cluster_stride") && options.integer("cluster_stride", 1, 64) != 1)
    p.unsupported(options.token("cluster_stride"), "'cluster_stride'");
  IntegerAttr cluster;
  if (options.has("cluster_size")) {
    cluster = p.b.getI64IntegerAttr(options.integer("cluster_size", 1, 64));
    if (!llvm::isPowerOf2_64(cluster.getInt()))
      p.fail(options.token("cluster_size"), Diag::BadParameter, "'cluster_size'", "a power of two");
  }
  if (!isScan)
    return {{p.b.make<loom::ReduceOp>(value.value, kind, scope, cluster), value.type}};
  bool exclusive = p.choose(options.token("mode"), "mode", {"inclusive", "exclusive"}) == 1;
  bool reverse = p.choose(options.token("direction"), "direction", {"forward", "reverse"}) == 1;
  return {
      {p.b.make<loom::ScanOp>(value.value, kind, scope, cluster, exclusive, reverse), value.type}};
}

static Value truth(Emitter &b) { return b.integer(b.getI1Type(), 1); }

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
  Emitter &b = p.b;
  // A lane matches if it agrees on every bit.
  Value peers = b.make<loom::BallotOp>(truth(b));
  for (unsigned bit : llvm::seq(bits.getType().getIntOrFloatBitWidth())) {
    Value isSet = b.resize(b.shiftRight(bits, bit), 1);
    Value differing =
        b.make<arith::XOrIOp>(b.make<loom::BallotOp>(isSet), b.resize(isSet, 64, true));
    peers = b.make<arith::AndIOp>(peers, b.make<arith::XOrIOp>(differing, b.i64(-1)));
  }
  return {asInteger(p, peers, type)};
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
  table["kernel.workitem.id"] = query(QueryKind::WorkitemId);
  table["kernel.workgroup.id"] = query(QueryKind::WorkgroupId);
  table["kernel.workgroup.size"] = query(QueryKind::WorkgroupSize);
  table["kernel.workgroup.count"] = query(QueryKind::WorkgroupCount);
  table["kernel.subgroup.id"] = query(QueryKind::SubgroupId);
  table["kernel.subgroup.lane.id"] = query(QueryKind::LaneId);
  table["kernel.subgroup.size"] = table["target.subgroup.size"] = query(QueryKind::SubgroupSize);
  table["kernel.subgroup.count"] = query(QueryKind::SubgroupCount);
  table["kernel.workitem.dispatch.id"] = query(true, [](Emitter &b, unsigned axis) {
    auto ask = [&](QueryKind kind) -> Value { return b.make<loom::QueryOp>(kind, axis); };
    return b.add(b.mul(ask(QueryKind::WorkgroupId), ask(QueryKind::WorkgroupSize)),
                 ask(QueryKind::WorkitemId));
  });

  table["kernel.subgroup.shuffle"] = parseShuffle;
  for (std::string prefix : {"kernel.subgroup.", "kernel.workgroup."}) {
    table[prefix + "reduce"] = table[prefix + "scan"] = parseReduceOrScan;
    table[prefix + "vote.any"] = table[prefix + "vote.all"] = parseVote;
  }
  table["kernel.subgroup.match.any"] = parseMatchAny;
  table["kernel.subgroup.match.all"] = parseMatchAll;

  table["kernel.subgroup.broadcast"] = [](Parser &p) -> Operands {
    Operand value = parseShared(p);
    p.expect("from");
    Operand lane = p.operand(LoomType::scalar("i32"));
    p.annotation({value, lane});
    Value width = p.b.resize(p.b.make<loom::QueryOp>(QueryKind::SubgroupSize), 32);
    return {{p.b.make<loom::ShuffleOp>(value.value, ShuffleMode::Index, lane.value, width),
             value.type}};
  };

  table["kernel.subgroup.broadcast.first"] = [](Parser &p) -> Operands {
    Operand value = parseShared(p);
    p.annotation(value);
    return {{p.b.make<loom::FirstLaneOp>(value.value), value.type}};
  };

  table["kernel.subgroup.vote.ballot"] = [](Parser &p) -> Operands {
    Operand predicate = p.operand(LoomType::scalar("i1"));
    return {asInteger(p, p.b.make<loom::BallotOp>(predicate.value), p.annotationTo(predicate))};
  };

  table["kernel.subgroup.active.mask"] = [](Parser &p) -> Operands {
    p.expect(":");
    return {asInteger(p, p.b.make<loom::BallotOp>(truth(p.b)), p.type())};
  };

  table["kernel.workgroup.vote.count"] = [](Parser &p) -> Operands {
    Operand predicate = p.operand(LoomType::scalar("i1"));
    Value count = p.b.make<loom::ReduceOp>(p.b.resize(predicate.value, 32), loom::Combiner::AddI,
                                           Scope::Workgroup, IntegerAttr());
    return {asInteger(p, count, p.annotationTo(predicate))};
  };
}

} // namespace hrx
