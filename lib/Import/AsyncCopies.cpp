// Asynchronous copies, and the ops that group and await them.
#include "Views.h"

namespace hrx {

static const LoomType asyncToken{.kind = LoomType::Handle, .name = "kernel.async.token"};
static const LoomType asyncGroup{.kind = LoomType::Handle, .name = "kernel.async.group"};

/// `->` handle
static Operands finishHandle(Parser &p, const LoomType &handle) {
  p.expect("->");
  p.expect(handle.name);
  return {{p.b.integer(handle.lower(p.context), 0), handle}};
}

/// The vector that holds all of a view but its first `skipped` axes.
static LoomType footprint(Parser &p, const LoomType &view, size_t skipped) {
  p.demand(view.kind == LoomType::View && view.rank() > skipped && view.element->bits >= 8,
           "a view of " + Twine(skipped + 1) + " or more axes, with elements of whole bytes", view);
  LoomType vector{LoomType::Vector, view.element};
  for (const Extent &extent : llvm::drop_begin(view.extents, skipped)) {
    p.demand(!extent.name && extent.size > 0, "a view of a fixed size", view);
    vector.extents.push_back(extent);
  }
  p.fixShape(*p.op, vector);
  return vector;
}

/// value `to` value [`,` value] dictionary `:` type `to` type [`,` `i1`] `->` token
///
/// The transfer is made at once, so that waiting for it has nothing left to do.
static Operands parseTransfer(Parser &p) {
  bool gathers = p.op->text.contains(".gather");
  Operand source = p.accessedOperand();
  p.expect("to");
  Operands rest;
  p.list([&] { rest.push_back(p.accessedOperand()); });
  bool isMasked = p.op->text.ends_with(".mask");
  p.demandCount(rest.size(), isMasked ? 2 : 1, isMasked ? "operands" : "operand");
  Dictionary options(p, withCacheHints({"direction"}));
  if (!gathers)
    p.choose(options.token("direction"), "direction",
             {"global_to_workgroup", "workgroup_to_global"});
  p.annotation(source);
  p.expect("to");
  p.checkTypes(rest);
  if (rest.size() == 2)
    p.check(rest[1], LoomType::scalar("i1"));

  const Operand &target = rest[0];
  LoomType loaded = footprint(p, source.type, 0), stored = footprint(p, target.type, gathers);
  auto bytes = [](const LoomType &type) { return type.lanes() * type.element->bytes(); };
  p.demand(gathers ? bytes(stored) >= bytes(loaded) : bytes(stored) == bytes(loaded),
           gathers ? "a slot that holds its source" : "a destination of its source's size",
           target.type);
  Emitter &b = p.b;
  auto transfer = [&] {
    SmallVector<Value> origin(source.type.rank(), b.i64(0));
    Value data = accessVector(b, Place(p, source, origin), loaded);
    if (bytes(stored) > bytes(loaded)) {
      Type padded = VectorType::get(bytes(stored), b.getI8Type());
      SmallVector<Value> lanes =
          b.lanes(b.reinterpret(data, VectorType::get(bytes(loaded), b.getI8Type())));
      lanes.resize(bytes(stored), b.integer(b.getI8Type(), 0));
      data = b.fromLanes(padded, lanes);
    }
    origin.assign(target.type.rank(), b.i64(0));
    if (gathers)
      origin.front() = b.make<loom::QueryOp>(loom::QueryKind::LaneId);
    return accessVector(b, Place(p, target, origin), stored,
                        b.reinterpret(data, stored.lower(p.context)));
  };
  rest.size() == 2 ? b.guarded(rest[1].value, {}, transfer) : transfer();
  return finishHandle(p, asyncToken);
}

void addAsyncCopyOps(OpTable &table) {
  table.add("kernel.async.copy",
            "%from to %to {direction = global_to_workgroup} : VIEW to VIEW -> kernel.async.token",
            "Starts a copy.", parseTransfer);
  table.add({"kernel.async.copy.mask", "kernel.async.gather.mask"},
            "%from to %to, %c {...} : VIEW to VIEW, i1 -> kernel.async.token",
            "Starts the copy where c is true.", parseTransfer);
  table.add("kernel.async.gather", "%from to %to : VIEW to VIEW -> kernel.async.token",
            "Starts a copy into the lane's own row.", parseTransfer);

  table.add("kernel.async.group", "%t, ... : kernel.async.token, ... -> kernel.async.group",
            "Groups copies.", [](Parser &p) {
              if (p.at(Token::Value)) {
                Operands tokens = p.operands();
                p.annotation(tokens);
                for (const Operand &token : tokens)
                  p.check(token, asyncToken);
              }
              return finishHandle(p, asyncGroup);
            });

  table.add("kernel.async.wait", "%g {newer_groups = 0} : kernel.async.group",
            "Completes a group of copies.", [](Parser &p) {
              Operand group = p.operand(asyncGroup);
              Dictionary(p, {"newer_groups"}).integer("newer_groups", 0, UINT16_MAX);
              p.annotation(group);
              return Operands();
            });
}

} // namespace hrx
