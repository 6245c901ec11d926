// Loops, branches and selections.
#include "SizedResults.h"

#include "hrx/Dialect/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

static SizedResults parseResults(Parser &p) {
  return {p, [&] { return p.resultTypes(); }};
}

static void parseBranch(Parser &p, Region &region, const SizedResults &results) {
  Parser::Scope scope(p);
  Block &block = region.emplaceBlock();
  Operands values = p.region(block, "scf.yield", results.types).value_or(Operands());
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&block);
  p.b.make<scf::YieldOp>(p.as(values, results.types));
}

/// The region that gives the next values of what a loop carries.
static void parseIteration(Parser &p, Block &block, ArrayRef<LoomType> yields,
                           const SizedResults &results, ArrayRef<Operand> first) {
  Operands values = p.region(block, "scf.yield", yields).value_or(Operands());
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&block);
  results.demandSameSizes(values, first);
  p.b.make<scf::YieldOp>(p.as(values, typesOf(first)));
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
      carried.push_back({p.as(first.value, type), type, &name});
    });
  return carried;
}

/// A loop cannot change a vector's size, so the name of a carried size stands for its first value.
static void pinSizes(Parser &p, const SizedResults &results, ArrayRef<Operand> arguments,
                     ArrayRef<Operand> first) {
  for (auto [argument, value] :
       llvm::zip(arguments, results.withFirstSizes(valuesOf(arguments), first)))
    if (value != argument.value)
      p.rebind({value, argument.type, argument.token});
}

static Value parseIndexInParentheses(Parser &p) {
  p.expect("(");
  Value value = p.operand(LoomType::scalar("index")).value;
  p.expect(")");
  return value;
}

/// [`pipeline` `(` value `)`] [`unroll` [`(` value `)`]] [`schedule` `(` word `)`], as the first
/// ops of a loop's body. `loom.unroll` comes before the others.
static void parsePolicies(Parser &p, Block &body) {
  OpBuilder b = OpBuilder::atBlockEnd(&body);
  const Token &pipeline = p.peek();
  Value depth = p.accept("pipeline") ? parseIndexInParentheses(p) : Value();
  if (const Token &policy = p.peek(); p.accept("unroll"))
    loom::UnrollOp::create(b, p.locate(policy), p.at("(") ? parseIndexInParentheses(p) : Value());
  if (depth)
    loom::PipelineOp::create(b, p.locate(pipeline), depth);
  if (const Token &policy = p.peek(); p.accept("schedule")) {
    p.expect("(");
    loom::ScheduleOp::create(b, p.locate(policy), p.keyword<loom::ScheduleKind>("schedule"));
    p.expect(")");
  }
}

/// value `=` `[` value `to` value `step` value `]` carried [`->` types] policies region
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
  results.check(carried);

  auto loop = p.b.make<scf::ForOp>(lower.value, upper.value, step.value, valuesOf(carried));
  loop.getRegion().getBlocks().clear();
  Block &body = loop.getRegion().emplaceBlock();
  parsePolicies(p, body);
  {
    Parser::Scope scope(p);
    Operands arguments{{{}, lower.type, &counter}};
    arguments.append(carried);
    p.defineArguments(body, arguments);
    pinSizes(p, results, ArrayRef(arguments).drop_front(), carried);
    parseIteration(p, body, results.types, results, carried);
  }
  return results.finish(results.withFirstSizes(loop.getResults(), carried));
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
    results.check(carried);
  auto loop = p.b.make<scf::WhileOp>(p.lower(results.types), valuesOf(carried));
  {
    Parser::Scope scope(p);
    OpBuilder::InsertionGuard guard(p.b);
    Block &before = loop.getBefore().emplaceBlock();
    p.b.setInsertionPointToEnd(&before);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): defineArguments changes it.
    Operands arguments = carried;
    p.defineArguments(before, arguments);
    pinSizes(p, results, arguments, carried);
    LoomTypes yields = results.types;
    yields.insert(yields.begin(), LoomType::scalar("i1"));
    if (std::optional<Operands> values = p.region(before, "scf.condition", yields)) {
      ArrayRef<Operand> passed = ArrayRef(*values).drop_front();
      results.demandSameSizes(passed, carried);
      p.b.make<scf::ConditionOp>(values->front().value, p.as(passed, results.types));
    }
  }
  p.expect("do");
  {
    Parser::Scope scope(p);
    OpBuilder::InsertionGuard guard(p.b);
    Block &after = loop.getAfter().emplaceBlock();
    p.b.setInsertionPointToEnd(&after);
    Operands received = parseReceived(p, results, carried);
    p.defineArguments(after, received);
    // MLIR wants these arguments to have the types of the results.
    for (auto [argument, type] : llvm::zip(received, loop.getResultTypes()))
      if (argument.value.getType() != type) {
        argument.value.setType(type);
        p.rebind({p.as(argument.value, argument.type), argument.type, argument.token});
      }
    pinSizes(p, results, received, carried);
    parseIteration(p, after, isSized ? results.types : typesOf(carried), results, carried);
  }
  return results.finish(results.withFirstSizes(loop.getResults(), carried));
}

/// value [`->` types] region [`else` region]
static Operands parseIf(Parser &p) {
  Operand condition = p.operand(LoomType::scalar("i1"));
  SizedResults results = parseResults(p);
  auto branch = p.b.make<scf::IfOp>(p.lower(results.types), condition.value);
  parseBranch(p, branch.getThenRegion(), results);
  if (p.at("else") || !results.types.empty()) {
    p.expect("else");
    parseBranch(p, branch.getElseRegion(), results);
  }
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

  SmallVector<Type> types = p.lower(results.types);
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
  results.check(picked);
  for (const Operands &row : llvm::make_second_range(rows))
    results.check(row);
  SmallVector<Value> values = p.as(picked, results.types);
  for (auto &[test, row] : rows)
    for (auto [value, candidate] : llvm::zip(values, p.as(row, results.types)))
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
  table.add("scf.schedule.fence", "", "No effect.", [](Parser &p) {
    p.b.make<loom::ScheduleFenceOp>();
    return Operands();
  });

  table.add("scf.select", "%c, %a, %b : T", "Picks a whole value.", [](Parser &p) -> Operands {
    Operands values = p.operands(3);
    p.expect(":");
    LoomType type = p.type();
    p.check(values[0], LoomType::scalar("i1"));
    p.conform(values[1], type);
    p.conform(values[2], type);
    return {{p.b.select(values[0].value, values[1].value, values[2].value), type}};
  });
}

} // namespace hrx
