// Functions, templates and kernels.
#include "Records.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

/// `[` (`#target.subgroup.size` `<` integer `>`),* `]`
static std::optional<unsigned> parseRequirements(Parser &p) {
  std::optional<unsigned> subgroupSize;
  p.list("[", "]", [&] {
    const Token &requirement = p.expect(Token::Hash);
    if (requirement.text != "#target.subgroup.size")
      p.unsupported(requirement, "the requirement '" + requirement.text + "'");
    p.expect("<");
    subgroupSize = p.integer();
    p.expect(">");
  });
  return subgroupSize;
}

RecordParser::Modifiers RecordParser::modifiers() {
  Modifiers result;
  while (p.at(Token::Word)) {
    const Token &word = p.next();
    p.choose(word, "modifier",
             {"abi", "artifact", "cold", "deinitializer", "device", "export", "host", "hot",
              "import", "initializer", "inline", "linkage", "noinline", "priority", "public",
              "pure", "requires", "retain", "target"});
    result.isPublic |= word.text == "public";
    if (word.text == "requires") {
      result.subgroupSize = parseRequirements(p);
    } else if (llvm::is_contained({"target", "export", "priority"}, word.text)) {
      p.expect("(");
      if (word.text == "target")
        result.target = p.b.getStringAttr(p.expect(Token::Symbol).name());
      else if (word.text == "export")
        result.exportName = p.b.getStringAttr(p.string());
      else
        result.priority = p.integer();
      if (word.text == "export" && p.accept(","))
        p.attribute();
      p.expect(")");
    } else if (p.at("(")) {
      p.skipBalanced();
    }
  }
  return result;
}

/// parameters [`->` results]. A vector's size may name a parameter, and is left open.
Signature RecordParser::signature() {
  llvm::SaveAndRestore open(p.leavesSizesOpen, true);
  Signature result{p.parameters()};
  result.results = p.resultTypes(&result.resultNames);
  return result;
}

void RecordParser::body(Block &block, StringRef terminator, ArrayRef<LoomType> results) {
  auto values = p.region(block, terminator, results);
  p.b.setInsertionPointToEnd(&block);
  p.b.make<loom::ReturnOp>(p.as(values.value_or(Operands()), results));
}

/// `template.decl` modifiers symbol signature [where]
void RecordParser::family() {
  Modifiers given = modifiers();
  const Token &symbol = p.expect(Token::Symbol);
  Signature declared = signature();
  declaredPromises(declared, p.familyPromises[symbol.name()]);
  loom::SignatureType type = declared.type(p.context);
  const Family &first = families.try_emplace(symbol.name(), type, given).first->second;
  if (first.signature != type)
    p.fail(symbol, Diag::SignatureMismatch, symbol.name(), first.signature.str(), type.str());
}

/// name [`<` family `>`] modifiers symbol signature [where] [region]
void RecordParser::function() {
  const Token &start = *p.op;
  StringRef kind = start.text, family;
  if (kind.contains("template")) {
    p.expect("<");
    family = kind == "template.def" ? p.expect(Token::Symbol).name() : p.expect(Token::Word).text;
    p.expect(">");
  }
  Modifiers given = modifiers();
  auto function = declare<loom::FuncOp>(kind != "func.decl");
  function.setExported(given.isPublic);
  Family declared = families.lookup(family);
  if (!family.empty()) {
    function.setFamily(family);
    function.setPriority(given.priority);
    function.setTargetAttr(given.target ? given.target : declared.modifiers.target);
    function.setSubgroupSize(given.subgroupSize ? given.subgroupSize
                                                : declared.modifiers.subgroupSize);
  }
  Signature own = signature();
  auto &[parameters, results, resultNames] = own;
  loom::SignatureType type = own.type(p.context);
  function.setSignature(type);
  if (declared.signature && !declared.signature.accepts(type))
    p.fail(start, Diag::SignatureMismatch, family, declared.signature.str(), type.str());
  if (kind == "func.decl")
    return declaredPromises(own, p.symbolPromises[function.getSymbol()]);

  Block &block = function.getBody().emplaceBlock();
  p.b.setInsertionPointToEnd(&block);
  p.defineArguments(block, parameters);
  llvm::SaveAndRestore named(p.resultNames, ArrayRef<const Token *>(resultNames));
  p.whereClause(parameters);
  lastRequirement = block.empty() ? nullptr : &block.back();
  // A caller in another file need not repeat the declaration.
  Operands promised = llvm::map_to_vector<2>(
      parameters, [&](const Operand &parameter) { return p.lookup(*parameter.token); });
  p.promiseDeclared(p.familyPromises.lookup(family), promised);
  p.promiseDeclared(p.symbolPromises.lookup(function.getSymbol()), promised);
  for (const Operand &parameter : promised)
    p.rebind(parameter);
  for (Operand &parameter : parameters)
    if (parameter.type.kind == LoomType::Vector) {
      p.fixShape(*parameter.token, parameter.type);
      p.rebind(parameter);
    }
  {
    llvm::SaveAndRestore open(p.openNames, p.resultNames);
    for (LoomType &result : results)
      if (result.kind == LoomType::Vector)
        p.fixShape(start, result);
  }
  if (SmallVector<Value> sizes = lateSizes(p.b, typesOf(parameters), results); !sizes.empty())
    p.b.make<loom::SignatureSizesOp>(sizes);
  body(block, kind == "template.def" ? "template.return" : "func.return", results);
}

/// An `index` travels in 32 bits unless a literal bound on it in the `where` clause does not fit.
static bool needsWideSlot(Value argument) {
  return llvm::any_of(argument.getUsers(), [](Operation *user) {
    auto predicate = dyn_cast<loom::PredicateOp>(user);
    bool isInWhereClause =
        predicate && llvm::any_of(predicate->getUsers(), llvm::IsaPred<loom::RequireOp>);
    return isInWhereClause && llvm::any_of(predicate.getValues(), [](Value bound) {
             return !llvm::isInt<32>(loom::integerValue(bound).value_or(0));
           });
  });
}

/// Turns the arguments, as the ABI passes them, into the values that the body sees.
static void receive(Emitter &b, Block &block, ArrayRef<Operand> parameters, bool narrowIndices) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&block);
  for (auto [parameter, argument] : llvm::zip(parameters, block.getArguments())) {
    Value received;
    if (parameter.type.isScalar(loom::Offset)) {
      received = b.make<loom::BoundedOp>(argument, 0, INT64_MAX);
    } else if (narrowIndices && parameter.type.isScalar(loom::Index) && !needsWideSlot(argument)) {
      argument.setType(b.getI32Type());
      received = b.resize(argument, 64, /*isSigned=*/true);
    } else {
      continue;
    }
    argument.replaceAllUsesExcept(received, received.getDefiningOp());
  }
}

/// 0 for any type but a dense view of fixed shape.
static int64_t fixedViewBytes(const Operand &parameter) {
  const LoomType &type = parameter.type;
  if (type.kind != LoomType::View || type.layoutName || !type.strides.empty())
    return 0;
  uint64_t bytes = type.element->bytes();
  for (const Size &extent : type.extents)
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent.constant);
  return int64_t(std::min<uint64_t>(bytes, INT64_MAX));
}

/// parameters [where] region
void RecordParser::kernelRegion(loom::KernelOp kernel, bool isDevice) {
  Parser::Scope scope(p);
  Block &block = (isDevice ? kernel.getDevice() : kernel.getLaunch()).emplaceBlock();
  p.b.setInsertionPointToEnd(&block);
  Operands parameters = p.parameters();
  SmallVector<StringRef> names, types;
  for (const Operand &parameter : parameters) {
    // A view is passed as the address of its first element.
    bool isAddress =
        parameter.type.kind == LoomType::Buffer || parameter.type.kind == LoomType::View;
    if (parameter.type.kind != LoomType::Scalar && !(isDevice && isAddress))
      p.fail(*parameter.token, Diag::UnsuitableType, p.op->text,
             isDevice ? "scalars and buffers as launch arguments" : "scalars as workload arguments",
             parameter.type.str());
    names.push_back(parameter.token->name());
    types.push_back(isAddress ? StringLiteral("buffer") : parameter.type.element->name);
  }
  p.defineArguments(block, parameters);
  p.whereClause(parameters);
  if (isDevice) {
    kernel.setArgNamesAttr(p.b.getStrArrayAttr(names));
    kernel.setArgTypesAttr(p.b.getStrArrayAttr(types));
    if (llvm::any_of(parameters, fixedViewBytes))
      kernel.setViewBytes(llvm::map_to_vector(parameters, fixedViewBytes));
    body(block, "kernel.return", {});
  } else {
    kernel.setWorkloadNamesAttr(p.b.getStrArrayAttr(names));
    kernel.setWorkloadTypesAttr(p.b.getStrArrayAttr(types));
    const Token &open = p.peek();
    body(block, "kernel.launch.config", LoomTypes(6, LoomType::scalar("index")));
    // Errors in the grid are reported here.
    block.back().setLoc(p.locate(*std::find_if(&open, &p.peek(), [](const Token &token) {
      return token.text == "kernel.launch.config";
    })));
  }
  receive(p.b, block, parameters, isDevice);
}

/// `kernel.def` modifiers symbol parameters region `launch` parameters [where] region
void RecordParser::kernel() {
  Modifiers given = modifiers();
  auto kernel = declare<loom::KernelOp>();
  kernel.setTargetAttr(given.target);
  kernel.setExportNameAttr(given.exportName);
  // LLVM gives these prefixes a meaning of its own, and to a linker `@` starts a version.
  StringRef name = kernel.getExportedName();
  if (name.empty() || name.starts_with("llvm.") || name.starts_with(".") ||
      name.starts_with("__oc") || llvm::any_of(name, [](uint8_t c) { return c < ' ' || c == '@'; }))
    p.fail(*p.op, Diag::BadParameter, "a kernel's exported name",
           "printable text with no '@' that does not start with 'llvm.', '.' or '__oc'");
  kernelRegion(kernel, false);
  p.expect("launch");
  kernelRegion(kernel, true);
}

} // namespace hrx
