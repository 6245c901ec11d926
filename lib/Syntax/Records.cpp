// The top level of a file: targets, configuration, functions, templates and kernels.
#include "Parser.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Syntax/Parse.h"

#include <deque>

namespace hrx {

namespace {
class RecordParser {
public:
  RecordParser(const Source &source, unsigned file, ModuleOp module,
               const ConstantEvaluator &constants)
      : p(source, module.getContext(), constants), first(p.peek()), file(file), module(module) {}

  /// Parses the records that configure the others, or else those others.
  LogicalResult run(bool configuration) {
    p.rewind(first);
    while (!p.at(Token::End) && p.errorCount < limits::reportedErrors) {
      const Token &start = p.peek();
      try {
        if (configuration == (start.kind == Token::Hash || start.text.starts_with("config.")))
          record();
        else
          p.skipStatement();
      } catch (const SyntaxError &) {
        p.rewind(start);
        p.skipStatement();
      }
    }
    return failure(p.errorCount != 0);
  }

private:
  void record() {
    if (p.at(Token::Hash)) {
      StringRef alias = p.next().name();
      p.expect("=");
      p.encodingAliases[alias] = p.encoding();
      return;
    }
    if (!p.at(Token::Word))
      p.failExpected("an op");
    const Token &name = p.next();
    p.op = &name;
    p.b.setLoc(p.locate(name));
    p.b.setInsertionPointToEnd(module.getBody());
    Parser::Scope scope(p);
    current = nullptr;
    try {
      if (name.text == "amdgpu.target" || name.text == "target.generic")
        target();
      else if (name.text == "config.decl" || name.text == "config.def")
        config();
      else if (name.text == "kernel.def")
        kernel();
      else if (llvm::is_contained({"func.def", "func.decl", "func.template", "template.def"},
                                  name.text))
        function();
      else if (llvm::is_contained(recordNames(), name.text))
        skip(name);
      else
        p.failUnknownOp(name);
      p.skipLocation();
    } catch (const Unsupported &unsupported) {
      defer(name, unsupported);
    }
  }

  void skip(const Token &start) {
    p.rewind(start);
    p.skipStatement();
  }

  /// Leaves a marker in place of the record's body, and moves on to the next record.
  void defer(const Token &start, const Unsupported &unsupported) {
    skip(start);
    const Token *symbol = std::find_if(&start, &p.peek(), [](const Token &token) {
      return token.kind == Token::Symbol && (&token)[-1].text != "(" && (&token)[-1].text != "<";
    });
    bool isDeclaration = start.text.ends_with(".decl") || start.text.starts_with("check.") ||
                         start.text.starts_with("command.");
    p.b.setLoc(p.locate(start));
    p.b.setInsertionPointToEnd(module.getBody());
    if (isDeclaration || symbol == &p.peek()) {
      if (current)
        current->erase();
      return;
    }
    if (start.text.ends_with(".target")) {
      StringRef backEnd = start.text.rsplit('.').first;
      p.b.make<loom::TargetOp>(symbol->name(), file).setChip(backEnd);
      return;
    }
    if (!current)
      current = p.b.make<loom::FuncOp>(symbol->name(), file);
    if (auto kernel = dyn_cast<loom::KernelOp>(current)) {
      kernel.setWorkloadNamesAttr(p.b.getArrayAttr({}));
      kernel.setWorkloadTypesAttr(p.b.getArrayAttr({}));
      kernel.setArgNamesAttr(p.b.getArrayAttr({}));
      kernel.setArgTypesAttr(p.b.getArrayAttr({}));
    }
    OwningOpRef<loom::ConfigGetOp> unbound;
    if (unsupported.unboundConfig)
      unbound = cast<loom::ConfigGetOp>(unsupported.unboundConfig->clone());
    for (Region &region : current->getRegions()) {
      // A template keeps its `where` clause, so that it is chosen only where it would be.
      if (!lastRequirement || lastRequirement->getParentRegion() != &region) {
        region.dropAllReferences();
        region.getBlocks().clear();
        region.emplaceBlock();
      } else {
        while (&region.front().back() != lastRequirement) {
          region.front().back().dropAllDefinedValueUses();
          region.front().back().erase();
        }
      }
      Emitter marker(unsupported.location, p.context);
      marker.setInsertionPointToEnd(&region.front());
      // With a value for this key the body might have been fine, so that is the error to give.
      if (unbound)
        marker.insert(unbound->clone());
      marker.make<loom::UnsupportedOp>(unsupported.feature, unsupported.outOfScope);
      marker.make<loom::ReturnOp>(ValueRange());
    }
    lastRequirement = nullptr;
  }

  template <typename Op> Op declare(bool isDefinition = true) {
    const Token &symbol = p.expect(Token::Symbol);
    if (isDefinition && !defined.insert(symbol.name()).second)
      p.fail(symbol, Diag::Redefinition, symbol.text);
    auto record = p.b.make<Op>(symbol.name(), file);
    current = record;
    lastRequirement = nullptr;
    return record;
  }

  /// `amdgpu.target` `<` chip `>` symbol [dictionary]
  void target() {
    p.expect("<");
    StringRef chip = p.expect(Token::Word).text;
    p.expect(">");
    auto target = declare<loom::TargetOp>();
    target.setChip(chip);
    Dictionary options(p, {});
    if (options.has("processor"))
      if (auto processor = dyn_cast_if_present<StringAttr>(options.attribute("processor")))
        target.setChipAttr(processor);
    if (options.has("subgroup_size"))
      target.setSubgroupSize(options.integer("subgroup_size", 1, limits::workgroupItems));
  }

  /// `config.decl` symbol `:` [value `:`] type [where]  |  `config.def` symbol `=` literal `:` type
  void config() {
    bool isDefinition = p.op->text == "config.def";
    auto config = declare<loom::ConfigOp>(isDefinition);
    const Token &literal = p.peek(1);
    if (isDefinition) {
      p.expect("=");
      config.setValueAttr(p.at(Token::Hash) ? p.encoding() : p.literal());
    }
    p.expect(":");
    Operand value;
    if (!isDefinition && p.at(Token::Value)) {
      value.token = &p.next();
      p.expect(":");
    }
    value.type = p.type();
    bool isScalar = value.type.kind == LoomType::Scalar;
    p.demand(isScalar || value.type.kind == LoomType::Encoding, "a scalar or an encoding",
             value.type);
    config.setType(value.type.str());
    if (isDefinition && (isScalar ? !value.type.element->constant(config.getValueAttr())
                                  : !isa<DictionaryAttr>(config.getValueAttr())))
      p.fail(literal, Diag::BadLiteral, literal.text, value.type.str(), "");
    if (!value.token)
      return;
    Block &checks = config.getChecks().emplaceBlock();
    p.b.setInsertionPointToEnd(&checks);
    p.defineArguments(checks, value);
    p.whereClause({});
    p.b.make<loom::ReturnOp>(ValueRange());
  }

  struct Modifiers {
    StringAttr target;
    StringAttr exportName;
    std::optional<unsigned> subgroupSize;
    int64_t priority = 0;
    bool isPublic = false;
  };

  /// `requires` `[` (`#target.subgroup.size` `<` integer `>`),* `]`
  void requirements(Modifiers &modifiers) {
    p.list("[", "]", [&] {
      const Token &requirement = p.expect(Token::Hash);
      if (requirement.text != "#target.subgroup.size")
        p.unsupported(requirement, "the requirement '" + requirement.text + "'");
      p.expect("<");
      modifiers.subgroupSize = p.integer();
      p.expect(">");
    });
  }

  Modifiers modifiers() {
    Modifiers result;
    while (p.at(Token::Word)) {
      const Token &word = p.next();
      p.choose(word, "modifier",
               {"abi", "artifact", "cold", "deinitializer", "device", "export", "host", "hot",
                "import", "initializer", "inline", "linkage", "noinline", "priority", "public",
                "pure", "requires", "retain", "target"});
      result.isPublic |= word.text == "public";
      if (word.text == "requires") {
        requirements(result);
      } else if (llvm::is_contained({"target", "export", "priority"}, word.text)) {
        p.expect("(");
        if (word.text == "target")
          result.target = p.b.getStringAttr(p.expect(Token::Symbol).name());
        else if (word.text == "export")
          result.exportName = p.b.getStringAttr(p.string());
        else
          result.priority = p.integer();
        p.expect(")");
      } else if (p.at("(")) {
        p.skipBalanced();
      }
    }
    return result;
  }

  void body(Block &block, StringRef terminator, ArrayRef<LoomType> results) {
    auto values = p.region(block, terminator, results);
    p.b.setInsertionPointToEnd(&block);
    p.b.make<loom::ReturnOp>(values.value_or(SmallVector<Value>()));
  }

  /// name [`<` family `>`] modifiers symbol parameters [`->` results] [where] [region]
  void function() {
    StringRef kind = p.op->text;
    StringRef family;
    if (kind.contains("template")) {
      p.expect("<");
      family = kind == "template.def" ? p.expect(Token::Symbol).name() : p.expect(Token::Word).text;
      p.expect(">");
    }
    Modifiers given = modifiers();
    auto function = declare<loom::FuncOp>(kind != "func.decl");
    function.setExported(given.isPublic);
    if (!family.empty()) {
      function.setFamily(family);
      function.setPriority(given.priority);
      function.setTargetAttr(given.target);
      function.setSubgroupSize(given.subgroupSize);
    }
    Operands parameters = p.parameters();
    LoomTypes results = p.resultTypes();
    function.setSignature(spellSignature(typesOf(parameters), results));
    if (kind == "func.decl") {
      if (p.accept("where"))
        p.skipBalanced();
      return;
    }
    Block &block = function.getBody().emplaceBlock();
    p.b.setInsertionPointToEnd(&block);
    p.defineArguments(block, parameters);
    p.whereClause(parameters);
    lastRequirement = block.empty() ? nullptr : &block.back();
    body(block, kind == "template.def" ? "template.return" : "func.return", results);
  }

  /// Gives the parameters' names and types, as attributes.
  std::pair<ArrayAttr, ArrayAttr> describe(ArrayRef<Operand> parameters) {
    SmallVector<Attribute> names, types;
    for (const Operand &parameter : parameters) {
      names.push_back(p.b.getStringAttr(parameter.token->name()));
      types.push_back(p.b.getStringAttr(parameter.type.str()));
    }
    return {p.b.getArrayAttr(names), p.b.getArrayAttr(types)};
  }

  /// An `index` travels in 32 bits unless a literal bound on it in the `where` clause does not fit.
  static bool needsWideSlot(Value argument) {
    return llvm::any_of(argument.getUsers(), [](Operation *user) {
      auto predicate = dyn_cast<loom::PredicateOp>(user);
      return predicate && llvm::any_of(predicate.getValues(), [](Value bound) {
               return !llvm::isInt<32>(loom::integerValue(bound).value_or(0));
             });
    });
  }

  /// Turns the arguments, as the ABI passes them, into the values that the body sees.
  void receive(Block &block, ArrayRef<Operand> parameters, bool narrowIndices) {
    OpBuilder::InsertionGuard guard(p.b);
    p.b.setInsertionPointToStart(&block);
    for (auto [parameter, argument] : llvm::zip(parameters, block.getArguments())) {
      Value received;
      if (parameter.type.isScalar(loom::Offset)) {
        received = p.b.make<loom::BoundedOp>(argument, 0, INT64_MAX);
      } else if (narrowIndices && parameter.type.isScalar(loom::Index) &&
                 !needsWideSlot(argument)) {
        argument.setType(p.b.getI32Type());
        received = p.b.resize(argument, 64, /*isSigned=*/true);
      } else {
        continue;
      }
      argument.replaceAllUsesExcept(received, received.getDefiningOp());
    }
  }

  /// parameters [where] region. Gives the parameters.
  Operands kernelRegion(Region &region, bool isDevice) {
    Parser::Scope scope(p);
    Block &block = region.emplaceBlock();
    p.b.setInsertionPointToEnd(&block);
    Operands parameters = p.parameters();
    for (const Operand &parameter : parameters) {
      if (isDevice && parameter.type.kind == LoomType::View)
        p.unsupported(*parameter.token, "a view as a kernel's argument");
      if (parameter.type.kind != LoomType::Scalar &&
          !(isDevice && parameter.type.kind == LoomType::Buffer))
        p.fail(*parameter.token, Diag::UnsuitableType, p.op->text,
               isDevice ? "scalars and buffers as launch arguments"
                        : "scalars as workload arguments",
               parameter.type.str());
    }
    p.defineArguments(block, parameters);
    p.whereClause(parameters);
    if (isDevice)
      body(block, "kernel.return", {});
    else
      body(block, "kernel.launch.config", LoomTypes(6, LoomType::scalar("index")));
    receive(block, parameters, isDevice);
    return parameters;
  }

  /// `kernel.def` modifiers symbol parameters region `launch` parameters [where] region
  void kernel() {
    Modifiers given = modifiers();
    auto kernel = declare<loom::KernelOp>();
    kernel.setTargetAttr(given.target);
    kernel.setExportNameAttr(given.exportName);
    // LLVM gives these prefixes a meaning of its own.
    StringRef name = kernel.getExportedName();
    if (name.empty() || name.starts_with("llvm.") || name.starts_with(".") ||
        name.starts_with("__oc") || llvm::any_of(name, [](uint8_t c) { return c < ' '; }))
      p.fail(*p.op, Diag::BadParameter, "a kernel's exported name",
             "printable text that does not start with 'llvm.', '.' or '__oc'");

    auto [workloadNames, workloadTypes] = describe(kernelRegion(kernel.getLaunch(), false));
    kernel.setWorkloadNamesAttr(workloadNames);
    kernel.setWorkloadTypesAttr(workloadTypes);
    p.expect("launch");
    auto [names, types] = describe(kernelRegion(kernel.getDevice(), true));
    kernel.setArgNamesAttr(names);
    kernel.setArgTypesAttr(types);
  }

  Parser p;
  const Token &first;
  unsigned file;
  ModuleOp module;
  llvm::StringSet<> defined;
  /// The record being parsed, and the last op of its `where` clause.
  Operation *current = nullptr;
  Operation *lastRequirement = nullptr;
};
} // namespace

ArrayRef<StringRef> recordNames() {
  static constexpr StringRef names[] = {
      "amdgpu.target", "config.decl",    "config.def",        "func.decl",   "func.def",
      "func.template", "kernel.decl",    "kernel.entry.decl", "kernel.def",  "module.import",
      "target.decl",   "target.generic", "template.decl",     "template.def"};
  return names;
}

LogicalResult parseProgram(ArrayRef<Source> sources, ModuleOp module) {
  ConstantEvaluator constants(module);
  std::deque<RecordParser> files;
  for (const Source &source : sources)
    files.emplace_back(source, files.size(), module, constants);
  bool isValid = true;
  for (bool configuration : {true, false})
    for (RecordParser &file : files)
      isValid &= succeeded(file.run(configuration));
  return success(isValid);
}

Attribute parseBinding(StringRef text, MLIRContext *context) {
  Source source;
  source.append(text, {.buffer = StringAttr::get(context, "")});
  // Text that is no literal is reported once its key's type and declaration are known.
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) { return success(); });
  try {
    TokenReader reader(source, context);
    Attribute value = reader.attribute();
    return reader.at(Token::End) ? value : StringAttr::get(context, text);
  } catch (const SyntaxError &) {
    return StringAttr::get(context, text);
  }
}

} // namespace hrx
