// Ops that name a record: calls, template applications and configuration reads.
#include "Parser.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

static void skipCallHints(Parser &p) {
  while (llvm::is_contained({"pure", "hot", "cold", "inline", "noinline"}, p.peek().text))
    p.next();
}

/// The callee's signature may leave the size open. An empty vector is carried in one lane.
static void checkResultSize(Parser &p, StringRef callee, Value result, const LoomType &type) {
  Size found(p.b, p.b.make<loom::LanesOp>(result)), wanted = type.lanes();
  p.require(equal(found, choose(equal(wanted, 0), 1, wanted)), *p.op, Diag::ResultSize, callee,
            found, wanted);
}

/// `(` value,* `)` hints `:` `(` type,* `)` [`->` `(` type,* `)`]
template <typename Op> static Operands parseArguments(Parser &p, StringRef callee) {
  Operands arguments;
  p.list("(", ")", [&] { arguments.push_back(p.operand()); });
  skipCallHints(p);
  p.expect(":");
  p.expect("(");
  p.checkTypes(arguments);
  p.expect(")");
  const auto &promises = std::is_same_v<Op, loom::ApplyOp> ? p.familyPromises : p.symbolPromises;
  p.promiseDeclared(promises.lookup(callee), arguments);
  LoomTypes types;
  {
    llvm::SaveAndRestore open(p.openNames, p.resultNames);
    types = p.resultTypes();
  }
  LoomTypes given = typesOf(arguments);
  auto call = p.b.make<Op>(p.lower(types), callee, signatureOf(p.context, given, types),
                           valuesOf(arguments), lateSizes(p.b, given, types));
  p.fixShapes(types, p.resultNames, call.getResults());
  Operands results;
  for (auto [value, type] : llvm::zip(call.getResults(), types)) {
    if (isa<TensorType>(value.getType()))
      checkResultSize(p, callee, value, type);
    results.push_back({value, type});
  }
  return results;
}

void addCallOps(OpTable &table) {
  table.add({"func.call", "template.call"}, "@f(%a) : (T) -> (R)", "Calls by name.", [](Parser &p) {
    skipCallHints(p);
    return parseArguments<loom::CallOp>(p, p.expect(Token::Symbol).name());
  });

  // June names a family by a bare word, December by a symbol.
  auto apply = [](Parser &p) -> Operands {
    p.expect("<");
    StringRef family =
        p.op->text == "func.apply" ? p.expect(Token::Word).text : p.expect(Token::Symbol).name();
    p.expect(">");
    return parseArguments<loom::ApplyOp>(p, family);
  };
  table.add("template.apply", "<@family>(%a) : (T) -> (R)", "Calls the best implementation.",
            apply);
  table.add("func.apply", "<family>(%a) : (T) -> (R)", "Calls the best implementation.", apply);

  table.add("config.get", "@k : T", "Reads a key.", [](Parser &p) -> Operands {
    StringRef key = p.expect(Token::Symbol).name();
    p.expect(":");
    LoomType type = p.type();
    p.demand(type.kind == LoomType::Scalar || type.kind == LoomType::Encoding,
             "a scalar or an encoding", type);
    return {{p.b.make<loom::ConfigGetOp>(type.lower(p.context), key, type.str()), type}};
  });
}

} // namespace hrx
