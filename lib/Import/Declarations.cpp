// The `where` clause of a declaration, which is promised wherever the declared name is used.
#include "Records.h"

namespace hrx {

/// A view's extent may be named without being a parameter. Nothing can be promised of it here.
static void addExtentNames(const LoomType &type, SmallVectorImpl<const Token *> &names) {
  for (const Size &extent : type.extents)
    names.push_back(extent.name);
}

/// [`where` predicates]
void RecordParser::declaredPromises(const Signature &signature, DeclaredPredicates &predicates) {
  if (!p.accept("where"))
    return;
  Block scratch;
  OpBuilder::InsertionGuard guard(p.b);
  p.b.setInsertionPointToEnd(&scratch);
  Parser::Scope scope(p);
  SmallVector<const Token *, 2> ignored = signature.resultNames;
  for (const Operand &parameter : signature.parameters) {
    Value value = scratch.addArgument(parameter.type.lower(p.context), p.b.getLoc());
    // A kernel's launch argument may have the name of a workload argument.
    p.rebind({value, parameter.type, parameter.token});
    addExtentNames(parameter.type, ignored);
  }
  for (const LoomType &result : signature.results)
    addExtentNames(result, ignored);

  for (Value condition : p.predicates(ignored)) {
    auto predicate = condition.getDefiningOp<loom::PredicateOp>();
    DeclaredPredicate declared{predicate.getKind(), predicate.getLoc()};
    for (Value value : predicate.getValues())
      if (auto parameter = dyn_cast<BlockArgument>(value))
        declared.terms.push_back(
            {.fromEnd = scratch.getNumArguments() - parameter.getArgNumber(),
             .type = signature.parameters[parameter.getArgNumber()].type.element});
      else
        declared.terms.push_back({.literal = value.getDefiningOp<arith::ConstantOp>().getValue()});
    predicates.push_back(std::move(declared));
  }
}

/// name modifiers symbol parameters [where] [`launch` parameters [where]]. Only the `where` clauses
/// matter, so without one the types are not read.
void RecordParser::launchDeclaration(const Record &record) {
  bool hasClause =
      llvm::any_of(record.tokens, [](const Token &token) { return token.text == "where"; });
  if (record.symbol)
    p.rewind(*record.symbol);
  DeclaredPredicates &promises = p.symbolPromises[p.expect(Token::Symbol).name()];
  size_t firstOwn = promises.size();
  Signature declared;
  auto readList = [&] {
    if (!hasClause && p.at("(")) {
      p.skipBalanced();
      if (&p.peek() <= &record.end())
        return;
      p.rewind(record.end());
      p.failExpected("')'");
    }
    Operands added = p.parameters();
    for (DeclaredPredicate &earlier : llvm::drop_begin(promises, firstOwn))
      for (DeclaredPredicate::Term &term : earlier.terms)
        term.fromEnd += added.size();
    declared.parameters.append(added);
    declaredPromises(declared, promises);
  };
  readList();
  if (p.accept("launch"))
    readList();
}

void RecordParser::shareFamilyPromises() {
  for (StringRef family : families.keys())
    shared.familyPromises[family].append(p.familyPromises.lookup(family));
}

void RecordParser::adoptFamilyPromises() {
  for (const Token &token : p.allTokens()) {
    StringRef name = familyName(token);
    if (auto found = shared.familyPromises.find(name);
        found != shared.familyPromises.end() && !families.contains(name))
      p.familyPromises.try_emplace(name, found->second);
  }
}

void Parser::promiseDeclared(const DeclaredPredicates &predicates,
                             MutableArrayRef<Operand> arguments) {
  // A call of another type is reported once its callee is known.
  auto isGiven = [&](const DeclaredPredicate::Term &term) {
    return term.literal ||
           (term.fromEnd <= arguments.size() &&
            sameType(arguments.take_back(term.fromEnd)[0].type, LoomType::scalar(term.type)).holds);
  };
  auto valueOf = [&](const DeclaredPredicate::Term &term) -> Value {
    return term.literal ? b.make<arith::ConstantOp>(term.literal)
                        : arguments.take_back(term.fromEnd)[0].value;
  };
  SmallVector<Value> conditions;
  for (const DeclaredPredicate &declared : predicates)
    if (llvm::all_of(declared.terms, isGiven))
      conditions.push_back(loom::PredicateOp::create(b, declared.location, declared.kind,
                                                     llvm::map_to_vector(declared.terms, valueOf)));
  if (!conditions.empty())
    promiseOfScalars(arguments, conditions);
}

} // namespace hrx
