// Predicate lists, and the ops that promise or test them.
#include "Parser.h"

namespace hrx {

using loom::PredicateKind;

static PredicateKind parsePredicateKind(Parser &p) {
  const Token &name = p.expect(Token::Word);
  auto june = llvm::StringSwitch<std::optional<PredicateKind>>(name.text)
                  .Case("mul", PredicateKind::MultipleOf)
                  .Case("pow2", PredicateKind::PowerOfTwo)
                  .Case("min", PredicateKind::Ge)
                  .Case("max", PredicateKind::Le)
                  .Default(std::nullopt);
  return june ? *june : p.keyword<PredicateKind>(name, "predicate");
}

/// predicate ::= name `(` (value | literal),+ `)`
static Value parsePredicate(Parser &p) {
  const Token &name = p.peek();
  PredicateKind kind = parsePredicateKind(p);
  bool integersOnly = kind == PredicateKind::MultipleOf || kind == PredicateKind::PowerOfTwo;
  // The first operand decides whether this compares floats or integers.
  const loom::ScalarType *domain = loom::ScalarType::named("i64");
  SmallVector<Value> values;
  p.list("(", ")", [&] {
    const Token &token = p.peek();
    if (!p.at(Token::Value)) {
      TypedAttr constant = domain->constant(p.literal());
      if (!constant)
        p.fail(token, Diag::BadLiteral, token.text, domain->name, "");
      values.push_back(p.b.make<arith::ConstantOp>(constant));
      return;
    }
    Operand operand = p.operand();
    if (values.empty() && !integersOnly && operand.type.isScalar(loom::Float))
      domain = operand.type.element;
    unsigned classes = domain->is(loom::Float) ? loom::Float : loom::Integer | loom::Address;
    if (!operand.type.isScalar(classes))
      p.fail(token, Diag::UnsuitableType, name.text, describeClasses(classes), operand.type.str());
    values.push_back(operand.value);
  });
  if (values.size() != loom::predicateArity(kind))
    p.fail(name, Diag::WrongCount, name.text, loom::predicateArity(kind), "arguments",
           values.size());
  return loom::PredicateOp::create(p.b, p.locate(name), kind, values);
}

SmallVector<Value> Parser::predicates(ArrayRef<const Token *> results) {
  SmallVector<Value> conditions;
  list("[", "]", [&] {
    const Token &start = next();
    skipBalanced();
    // Every body is inlined, so what is known of its results comes from the body itself.
    if (std::any_of(&start, &peek(),
                    [&](const Token &token) { return namesResult(token, results); }))
      return;
    rewind(start);
    conditions.push_back(parsePredicate(*this));
  });
  return conditions;
}

static ValueRange promise(Emitter &b, ValueRange values, ValueRange conditions) {
  return b.make<loom::AssumeOp>(values.getTypes(), values, conditions).getResults();
}

void Parser::promiseOfScalars(MutableArrayRef<Operand> operands, ValueRange conditions) {
  auto scalars = llvm::make_filter_range(
      operands, [](const Operand &operand) { return operand.type.kind == LoomType::Scalar; });
  for (auto [scalar, promised] :
       llvm::zip(scalars, promise(b, valuesOf(llvm::to_vector<2>(scalars)), conditions)))
    scalar.value = promised;
}

void Parser::whereClause(ArrayRef<Operand> parameters) {
  if (!accept("where"))
    return;
  SmallVector<Value> conditions = predicates(resultNames);
  for (Value condition : conditions)
    loom::RequireOp::create(b, condition.getLoc(), condition);
  Operands promised(parameters);
  promiseOfScalars(promised, conditions);
  for (const Operand &parameter : promised)
    if (parameter.type.kind == LoomType::Scalar)
      rebind(parameter);
}

/// value,+ predicates `:` type,+
static OpSyntax predicatedOp(unsigned classes, bool isTested, bool hasResults) {
  return [=](Parser &p) {
    Operands values = p.operands();
    SmallVector<Value> conditions = p.predicates();
    p.annotation(values);
    for (const Operand &value : values)
      p.demand(value.type.isScalar(classes), describeClasses(classes), value.type);
    if (isTested)
      for (Value condition : conditions)
        p.b.make<loom::AssertOp>(condition);
    if (!hasResults)
      return Operands();
    for (auto [value, promised] : llvm::zip(values, promise(p.b, valuesOf(values), conditions)))
      value.value = promised;
    return values;
  };
}

void addPredicateOps(OpTable &table) {
  table.add("index.assume", "%a [predicates] : T", "The same values, with facts.",
            predicatedOp(loom::Address, false, true));
  table.add("scalar.assume", "%a [predicates] : T", "The same values, with facts.",
            predicatedOp(loom::FixedWidth, false, true));
  table.add("sanitizer.assert.value", "%a [predicates] : T",
            "Traps if any is false, or gives the values with facts.",
            predicatedOp(loom::AnyScalar, true, true));
  table.add("sanitizer.assert.op", "%a [predicates] : T", "Traps if any is false.",
            predicatedOp(loom::AnyScalar, true, false));

  // value [string] `:` `i1`
  table.add("kernel.assert", R"-(%c "text" : i1)-", "Traps if false.", [](Parser &p) {
    Operand condition = p.operand(LoomType::scalar("i1"));
    if (p.at(Token::String))
      p.string();
    p.annotation(condition);
    p.b.make<loom::AssertOp>(condition.value);
    return Operands();
  });
}

} // namespace hrx
