// Asynchronous copies, and the ops that group and await them.
#include "Views.h"

namespace hrx {

static const LoomType asyncToken{.kind = LoomType::Handle, .name = "kernel.async.token"};
static const LoomType asyncGroup{.kind = LoomType::Handle, .name = "kernel.async.group"};

/// `->` handle
static Operands finishHandle(Parser &p, Value value, const LoomType &handle) {
  p.expect("->");
  p.expect(handle.name);
  return {{value, handle}};
}

/// The vector that holds all of a view but its first `skipped` axes.
static LoomType footprint(Parser &p, const LoomType &view, size_t skipped) {
  p.demand(view.kind == LoomType::View && view.rank() > skipped && view.element->bits >= 8,
           "a view of " + Twine(skipped + 1) + " or more axes, with elements of whole bytes", view);
  LoomType vector{LoomType::Vector, view.element};
  for (const Size &extent : llvm::drop_begin(view.extents, skipped)) {
    p.demand(extent.isKnown() && extent.constant > 0, "a view of a fixed size", view);
    vector.extents.push_back(extent);
  }
  p.fixShape(*p.op, vector);
  return vector;
}

/// value `to` value [`,` value] dictionary `:` type `to` type [`,` `i1`] `->` token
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
  p.demand((gathers ? atMost : equal)(loaded.bits(), stored.bits()),
           gathers ? "a slot that holds its source" : "a destination of its source's size",
           target.type);
  Emitter &b = p.b;
  Place from(p, source, SmallVector<Value>(source.type.rank(), b.i64(0)));
  Place to(p, target, SmallVector<Value>(target.type.rank(), b.i64(0)));
  if (gathers)
    to.indices.front() = b.make<loom::QueryOp>(loom::QueryKind::LaneId);
  Value origin = from.address();
  auto copy = b.make<loom::AsyncCopyOp>(
      origin, to.address(), isMasked ? rest[1].value : Value(), from.elementType().lower(p.context),
      to.elementType().lower(p.context), from.alignment(), to.alignment(), gathers);
  loom::setCacheHints(copy, cacheHintsOf(options));
  return finishHandle(p, copy, asyncToken);
}

void addAsyncCopyOps(OpTable &table) {
  table.add("kernel.async.copy",
            "%from to %to {direction = global_to_workgroup} : VIEW to VIEW -> kernel.async.token",
            "Starts a copy.", parseTransfer);
  table.add("kernel.async.copy.mask",
            "%from to %to, %c {direction = global_to_workgroup} "
            ": VIEW to VIEW, i1 -> kernel.async.token",
            "Starts the copy where c is true.", parseTransfer);
  table.add("kernel.async.gather", "%from to %rows : VIEW to ROWS -> kernel.async.token",
            "Starts a copy into the lane's own row.", parseTransfer);
  table.add("kernel.async.gather.mask",
            "%from to %rows, %c : VIEW to ROWS, i1 -> kernel.async.token",
            "Starts the gather where c is true.", parseTransfer);

  table.add("kernel.async.group", "%t, ... : kernel.async.token, ... -> kernel.async.group",
            "Groups copies.", [](Parser &p) {
              Operands tokens;
              if (p.at(Token::Value)) {
                tokens = p.operands();
                p.annotation(tokens);
                for (const Operand &token : tokens)
                  p.check(token, asyncToken);
              }
              return finishHandle(
                  p, p.b.make<loom::AsyncGroupOp>(p.b.getI1Type(), valuesOf(tokens)), asyncGroup);
            });

  table.add("kernel.async.wait", "%g {newer_groups = 0} : kernel.async.group",
            "Completes a group of copies.", [](Parser &p) {
              Operand group = p.operand(asyncGroup);
              int64_t newer =
                  Dictionary(p, {"newer_groups"}).integer("newer_groups", 0, UINT16_MAX);
              p.annotation(group);
              p.b.make<loom::AsyncWaitOp>(group.value, newer);
              return Operands();
            });
}

} // namespace hrx
