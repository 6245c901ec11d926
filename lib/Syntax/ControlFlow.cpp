// Loops, branches and selections.
#include "Parser.h"

#include "hrx/Dialect/Limits.h"

namespace hrx {

static Operands typed(ValueRange values, ArrayRef<LoomType> types) {
  Operands results;
  for (auto [value, type] : llvm::zip(values, types))
    results.push_back({value, type});
  return results;
}

static void parseYieldingRegion(Parser &p, Block &block, ArrayRef<LoomType> yields) {
  auto values = p.region(block, "scf.yield", yields);
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&block);
  p.b.make<scf::YieldOp>(values.value_or(SmallVector<Value>()));
}

static void parseBranch(Parser &p, Region &region, ArrayRef<LoomType> yields) {
  Parser::Scope scope(p);
  parseYieldingRegion(p, region.emplaceBlock(), yields);
}

/// [`(` (value `=` value `:` type),* `)`]: gives the new names, each with its first value.
static Operands parseCarried(Parser &p) {
  Operands carried;
  if (p.at("("))
    p.list("(", ")", [&] {
      const Token &name = p.expect(Token::Value);
      p.expect("=");
      Operand first = p.operand();
      p.expect(":");
      LoomType type = p.type();
      p.check(first, type);
      carried.push_back({first.value, type, &name});
    });
  return carried;
}

static void demandSameTypes(Parser &p, ArrayRef<LoomType> results, ArrayRef<Operand> values) {
  p.demandCount(results.size(), values.size(), "result types");
  for (auto [value, type] : llvm::zip(values, results))
    p.check(value, type);
}

static Value parseIndexInParentheses(Parser &p) {
  p.expect("(");
  Value value = p.operand(LoomType::scalar("index")).value;
  p.expect(")");
  return value;
}

/// value `=` `[` value `to` value `step` value `]` carried [`->` types]
/// [`pipeline` `(` value `)`] [`unroll` [`(` value `)`]] [`schedule` `(` word `)`] region
static Operands parseFor(Parser &p) {
  const Token &counter = p.expect(Token::Value);
  p.expect("=");
  p.expect("[");
  Operand lower = p.operand();
  p.demand(lower.type.isScalar(loom::Address), "index or offset bounds", lower.type);
  p.expect("to");
  Operand upper = p.operand(lower.type);
  p.expect("step");
  Operand step = p.operand(lower.type);
  p.expect("]");
  Operands carried = parseCarried(p);
  LoomTypes results = p.resultTypes();
  demandSameTypes(p, results, carried);

  // LLVM's scheduler orders the loads and the unrolled copies, so two policies are only read.
  if (p.accept("pipeline"))
    parseIndexInParentheses(p);
  const Token &policy = p.peek();
  bool unroll = p.accept("unroll");
  Value factor = unroll && p.at("(") ? parseIndexInParentheses(p) : Value();
  if (p.accept("schedule")) {
    p.expect("(");
    p.choose("schedule", {"linear", "interleaved", "recurrence"});
    p.expect(")");
  }

  auto loop = p.b.make<scf::ForOp>(lower.value, upper.value, step.value, valuesOf(carried));
  loop.getRegion().getBlocks().clear();
  Block &body = loop.getRegion().emplaceBlock();
  if (unroll) {
    OpBuilder start = OpBuilder::atBlockBegin(&body);
    loom::UnrollOp::create(start, p.locate(policy), factor);
  }
  Parser::Scope scope(p);
  carried.insert(carried.begin(), {{}, lower.type, &counter});
  p.defineArguments(body, carried);
  parseYieldingRegion(p, body, results);
  return typed(loop.getResults(), results);
}

/// carried [`->` types] region `do` [parameters] region
static Operands parseWhile(Parser &p) {
  Operands carried = parseCarried(p);
  LoomTypes results = p.resultTypes();
  auto loop = p.b.make<scf::WhileOp>(p.lower(results), valuesOf(carried));
  {
    Parser::Scope scope(p);
    Block &before = loop.getBefore().emplaceBlock();
    p.defineArguments(before, carried);
    LoomTypes yields = results;
    yields.insert(yields.begin(), LoomType::scalar("i1"));
    if (auto values = p.region(before, "scf.condition", yields)) {
      OpBuilder end = OpBuilder::atBlockEnd(&before);
      scf::ConditionOp::create(end, p.b.getLoc(), values->front(), ArrayRef(*values).drop_front());
    }
  }
  p.expect("do");
  Parser::Scope scope(p);
  Operands received = p.at("(") ? p.parameters() : Operands();
  demandSameTypes(p, results, received);
  Block &after = loop.getAfter().emplaceBlock();
  p.defineArguments(after, received);
  parseYieldingRegion(p, after, typesOf(carried));
  return typed(loop.getResults(), results);
}

/// value [`->` types] region [`else` region]
static Operands parseIf(Parser &p) {
  Operand condition = p.operand(LoomType::scalar("i1"));
  LoomTypes results = p.resultTypes();
  auto branch = p.b.make<scf::IfOp>(p.lower(results), condition.value);
  parseBranch(p, branch.getThenRegion(), results);
  if (p.at("else") || !results.empty()) {
    p.expect("else");
    parseBranch(p, branch.getElseRegion(), results);
  }
  return typed(branch.getResults(), results);
}

/// Reads a key that must be greater than the last, and tests `selector` against it.
static Value parseKeyTest(Parser &p, Value selector, SmallVector<int64_t> &keys) {
  const Token &token = p.peek();
  int64_t key = p.integer();
  if (!keys.empty() && key <= keys.back())
    p.fail(token, Diag::BadParameter, "each key", "greater than the one before");
  keys.push_back(key);
  return p.b.compare(arith::CmpIPredicate::eq, selector, key);
}

/// A binary search for `selector`, which is one of `keys`, so that a long switch does not nest
/// deeply. `leaf` builds the case of a given number.
static ValueRange buildSearch(Emitter &b, Value selector, ArrayRef<int64_t> keys, size_t first,
                              TypeRange types, function_ref<ValueRange(size_t)> leaf) {
  if (keys.size() == 1)
    return leaf(first);
  size_t half = keys.size() / 2;
  auto branch =
      b.make<scf::IfOp>(types, b.compare(arith::CmpIPredicate::slt, selector, keys[half]));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(&branch.getThenRegion().emplaceBlock());
  b.make<scf::YieldOp>(buildSearch(b, selector, keys.take_front(half), first, types, leaf));
  b.setInsertionPointToEnd(&branch.getElseRegion().emplaceBlock());
  b.make<scf::YieldOp>(buildSearch(b, selector, keys.drop_front(half), first + half, types, leaf));
  return branch.getResults();
}

/// value [`->` types] `{` (`case` integer region)* `default` region `}`
static Operands parseSwitch(Parser &p) {
  Value selector = p.operand(LoomType::scalar("index")).value;
  LoomTypes results = p.resultTypes();
  SmallVector<Type> types = p.lower(results);
  p.expect("{");
  // Each case is parsed into an op that holds it until the search has a place for it.
  SmallVector<int64_t> keys;
  SmallVector<scf::ExecuteRegionOp> bodies;
  auto parseBody = [&] {
    bodies.push_back(p.b.make<scf::ExecuteRegionOp>(types));
    parseBranch(p, bodies.back().getRegion(), results);
  };
  Value matched = p.b.integer(p.b.getI1Type(), 0);
  while (p.accept("case")) {
    p.demandRoom(keys.size());
    matched = p.b.make<arith::OrIOp>(matched, parseKeyTest(p, selector, keys));
    parseBody();
  }
  p.expect("default");
  parseBody();
  p.expect("}");

  SmallVector<Value> yielded;
  auto place = [&](size_t number) -> ValueRange {
    Block &body = bodies[number].getRegion().front();
    yielded = body.back().getOperands();
    body.back().erase();
    p.b.getInsertionBlock()->getOperations().splice(p.b.getInsertionPoint(), body.getOperations());
    bodies[number].erase();
    return yielded;
  };
  if (keys.empty())
    return typed(place(0), results);
  auto branch = p.b.make<scf::IfOp>(types, matched);
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&branch.getThenRegion().emplaceBlock());
  p.b.make<scf::YieldOp>(buildSearch(p.b, selector, keys, 0, types, place));
  p.b.setInsertionPointToEnd(&branch.getElseRegion().emplaceBlock());
  p.b.make<scf::YieldOp>(place(keys.size()));
  return typed(branch.getResults(), results);
}

/// value `{` (integer `=` row),* `}` `default` row `:` type,+
static Operands parseLookup(Parser &p) {
  Value selector = p.operand(LoomType::scalar("index")).value;
  auto parseRow = [&] {
    Operands row;
    p.list("(", ")", [&] { row.push_back(p.operand()); });
    return row;
  };
  SmallVector<std::pair<Value, Operands>, 0> rows;
  SmallVector<int64_t> keys;
  p.list("{", "}", [&] {
    Value test = parseKeyTest(p, selector, keys);
    p.expect("=");
    rows.emplace_back(test, parseRow());
  });
  p.expect("default");
  Operands picked = parseRow();
  p.expect(":");
  LoomTypes results = p.types();
  demandSameTypes(p, results, picked);
  SmallVector<Value> values = valuesOf(picked);
  for (auto &[test, row] : rows) {
    demandSameTypes(p, results, row);
    for (auto [value, candidate] : llvm::zip(values, row))
      value = p.b.select(test, candidate.value, value);
  }
  return typed(values, results);
}

/// value `:` `i1` [region]. What follows it in the kernel goes into the other branch.
static Operands parseExit(Parser &p) {
  Operation *parent = p.b.getInsertionBlock()->getParentOp();
  if (!isa<loom::KernelOp>(parent) && !parent->hasAttr("loom.exit"))
    p.fail(*p.op, Diag::MisplacedOp, p.op->text, "anywhere but directly in a kernel's body");
  for (int64_t depth = 1; !isa<loom::KernelOp>(parent); parent = parent->getParentOp())
    if (++depth > limits::nesting)
      p.fail(*p.op, Diag::LimitExceeded, "the number of exits from this kernel", limits::nesting);
  Operand condition = p.operand(LoomType::scalar("i1"));
  p.annotation(condition);
  auto branch = p.b.make<scf::IfOp>(TypeRange(), condition.value);
  Block &leaving = branch.getThenRegion().emplaceBlock();
  if (p.at("{")) {
    Parser::Scope scope(p);
    p.region(leaving, "kernel.return", {});
  }
  branch->setAttr("loom.exit", p.b.getUnitAttr());
  p.b.setInsertionPointToEnd(&leaving);
  p.b.make<scf::YieldOp>();
  p.b.setInsertionPointToEnd(&branch.getElseRegion().emplaceBlock());
  p.b.setInsertionPoint(p.b.make<scf::YieldOp>());
  return {};
}

void addControlFlowOps(OpTable &table) {
  table["scf.for"] = parseFor;
  table["scf.while"] = parseWhile;
  table["scf.if"] = parseIf;
  table["scf.switch"] = parseSwitch;
  table["scf.lookup"] = parseLookup;
  table["kernel.exit"] = parseExit;
  table["scf.schedule.fence"] = [](Parser &) { return Operands(); };

  table["scf.select"] = [](Parser &p) -> Operands {
    Operands values = p.operands(3);
    p.expect(":");
    LoomType type = p.type();
    p.check(values[0], LoomType::scalar("i1"));
    p.check(values[1], type);
    p.check(values[2], type);
    return {{p.b.select(values[0].value, values[1].value, values[2].value), type}};
  };
}

} // namespace hrx
