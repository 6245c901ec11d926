// Loops, branches and selections.
#include "SizedResults.h"

#include "hrx/Dialect/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

static SizedResults parseResults(Parser &p) {
  return {p, [&] { return p.resultTypes(); }};
}

/// Gives what the region yields, or nothing after an error there.
static Operands parseYieldingRegion(Parser &p, Block &block, ArrayRef<LoomType> yields) {
  Operands values = p.region(block, "scf.yield", yields).value_or(Operands());
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&block);
  p.b.make<scf::YieldOp>(valuesOf(values));
  return values;
}

static void parseBranch(Parser &p, Region &region, SizedResults &results) {
  Parser::Scope scope(p);
  results.note(parseYieldingRegion(p, region.emplaceBlock(), results.types));
}

static void widenYield(Region &branch, const SizedResults &results) {
  for (Block &block : branch) {
    Operation &yield = block.back();
    Emitter b(&yield);
    yield.setOperands(results.widen(b, yield.getOperands()));
  }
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

static void noteAlternative(Parser &p, SizedResults &results, ArrayRef<Operand> values) {
  p.demandCount(results.types.size(), values.size(), "result types");
  p.checkResults(values, results.types);
  results.note(values);
}

/// `noteAlternative` has been given the first values, and these are a later iteration's.
static void noteIteration(Parser &p, SizedResults &results, ArrayRef<Operand> values) {
  results.note(values);
  if (!results.sizesAgree())
    p.unsupported(*p.op, "a vector whose size changes within a loop");
}

/// Within a loop, a carried value that is the size of a carried vector is a constant.
static void pinSizes(Parser &p, const SizedResults &results, ArrayRef<Operand> carried) {
  Operands named = llvm::map_to_vector<2>(
      carried, [&](const Operand &operand) { return p.lookup(*operand.token); });
  results.pinSizes(named);
  for (const Operand &operand : named)
    p.rebind(operand);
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
  SizedResults results = parseResults(p);
  noteAlternative(p, results, carried);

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
  pinSizes(p, results, ArrayRef(carried).drop_front());
  noteIteration(p, results, parseYieldingRegion(p, body, results.types));
  return results.finish(loop.getResults());
}

/// [parameters], whose sizes may name each other if those of the results do. `first` has the
/// values that the loop starts from.
static Operands parseReceived(Parser &p, const SizedResults &results, ArrayRef<Operand> first) {
  Operands received;
  if (p.at("(")) {
    llvm::SaveAndRestore open(p.leavesSizesOpen, results.hasOpenSizes());
    received = p.parameters();
  }
  p.demandCount(results.types.size(), received.size(), "result types");
  LoomTypes types = typesOf(received), wanted = results.types;
  if (results.hasOpenSizes()) {
    p.fixShapes(types, llvm::map_to_vector(received, std::mem_fn(&Operand::token)),
                valuesOf(first));
    wanted = typesOf(first);
  }
  for (auto [parameter, type, expected] : llvm::zip(received, types, wanted)) {
    parameter.type = type;
    p.check(parameter, expected);
  }
  return received;
}

/// carried [`->` types] region `do` [parameters] region
static Operands parseWhile(Parser &p) {
  Operands carried = parseCarried(p);
  SizedResults results = parseResults(p);
  // Where no size ties them, the results need not be the values that are carried.
  bool isSized = results.hasOpenSizes();
  if (isSized)
    noteAlternative(p, results, carried);
  auto loop = p.b.make<scf::WhileOp>(results.carriers(), valuesOf(carried));
  {
    Parser::Scope scope(p);
    Block &before = loop.getBefore().emplaceBlock();
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): defineArguments changes it.
    Operands arguments = carried;
    p.defineArguments(before, arguments);
    pinSizes(p, results, arguments);
    LoomTypes yields = results.types;
    yields.insert(yields.begin(), LoomType::scalar("i1"));
    if (std::optional<Operands> values = p.region(before, "scf.condition", yields)) {
      ArrayRef<Operand> passed = ArrayRef(*values).drop_front();
      noteIteration(p, results, passed);
      OpBuilder end = OpBuilder::atBlockEnd(&before);
      scf::ConditionOp::create(end, p.b.getLoc(), values->front().value, valuesOf(passed));
    }
  }
  p.expect("do");
  Parser::Scope scope(p);
  Operands received = parseReceived(p, results, carried);
  Block &after = loop.getAfter().emplaceBlock();
  p.defineArguments(after, received);
  pinSizes(p, results, received);
  noteIteration(p, results,
                parseYieldingRegion(p, after, isSized ? results.types : typesOf(carried)));
  return results.finish(loop.getResults());
}

/// value [`->` types] region [`else` region]
static Operands parseIf(Parser &p) {
  Operand condition = p.operand(LoomType::scalar("i1"));
  SizedResults results = parseResults(p);
  auto branch = p.b.make<scf::IfOp>(results.carriers(), condition.value);
  parseBranch(p, branch.getThenRegion(), results);
  if (p.at("else") || !results.types.empty()) {
    p.expect("else");
    parseBranch(p, branch.getElseRegion(), results);
  }
  for (Region &region : branch->getRegions())
    widenYield(region, results);
  for (auto [result, type] : llvm::zip(branch.getResults(), results.carriers()))
    result.setType(type);
  return results.finish(branch.getResults());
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
  SizedResults results = parseResults(p);
  p.expect("{");
  // Each case is parsed into an op that holds it until the search has a place for it.
  SmallVector<int64_t> keys;
  SmallVector<scf::ExecuteRegionOp> bodies;
  auto parseBody = [&] {
    bodies.push_back(p.b.make<scf::ExecuteRegionOp>(TypeRange()));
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

  SmallVector<Type> types = results.carriers();
  SmallVector<Value> yielded;
  auto place = [&](size_t number) -> ValueRange {
    widenYield(bodies[number].getRegion(), results);
    Block &body = bodies[number].getRegion().front();
    yielded = body.back().getOperands();
    body.back().erase();
    p.b.getInsertionBlock()->getOperations().splice(p.b.getInsertionPoint(), body.getOperations());
    bodies[number].erase();
    return yielded;
  };
  if (keys.empty())
    return results.finish(place(0));
  auto branch = p.b.make<scf::IfOp>(types, matched);
  p.b.setInsertionPointToEnd(&branch.getThenRegion().emplaceBlock());
  p.b.make<scf::YieldOp>(buildSearch(p.b, selector, keys, 0, types, place));
  p.b.setInsertionPointToEnd(&branch.getElseRegion().emplaceBlock());
  p.b.make<scf::YieldOp>(place(keys.size()));
  p.b.setInsertionPointAfter(branch);
  return results.finish(branch.getResults());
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
  SizedResults results(p, [&] { return p.types(); });
  noteAlternative(p, results, picked);
  for (const Operands &row : llvm::make_second_range(rows))
    noteAlternative(p, results, row);
  SmallVector<Value> values = results.widen(p.b, valuesOf(picked));
  for (auto &[test, row] : rows)
    for (auto [value, candidate] : llvm::zip(values, results.widen(p.b, valuesOf(row))))
      value = p.b.select(test, candidate, value);
  return results.finish(values);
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
  table.add("scf.for", "%i = [%lo to %hi step %s](%x = %a : T) -> (T) { ... }", "A counted loop.",
            parseFor);
  table.add("scf.while", "(%x = %a : T) -> (U) { ... } do(%y: U) { ... }", "Tests, then repeats.",
            parseWhile);
  table.add("scf.if", "%c -> (T) { ... } else { ... }", "A branch.", parseIf);
  table.add("scf.switch", "%k -> (T) { case 0 { ... } default { ... } }",
            "Branches by key. The keys ascend.", parseSwitch);
  table.add("scf.lookup", "%k { 0 = (%a) } default(%b) : T", "Picks a row of values.", parseLookup);
  table.add("kernel.exit", "%c : i1", "Ends the work-items where it is true.", parseExit);
  table.add("scf.schedule.fence", "", "No effect.", [](Parser &) { return Operands(); });

  table.add("scf.select", "%c, %a, %b : T", "Picks a whole value.", [](Parser &p) -> Operands {
    Operands values = p.operands(3);
    p.expect(":");
    LoomType type = p.type();
    p.check(values[0], LoomType::scalar("i1"));
    p.check(values[1], type);
    p.check(values[2], type);
    return {{p.b.select(values[0].value, values[1].value, values[2].value), type}};
  });
}

} // namespace hrx
