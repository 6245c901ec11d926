// The top level of a file, and its targets, configuration and globals.
#include "Records.h"

#include "Views.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Import/Import.h"
#include "hrx/Support/NumberText.h"
#include "hrx/Syntax/RecordKinds.h"

namespace hrx {

static bool declaresLaunch(const Token &start) {
  return llvm::is_contained(
      {"kernel.decl", "kernel.entry.decl", "command.decl", "command.program.decl"}, start.text);
}

static bool isDeclaration(const Token &start) {
  return start.kind == Token::Hash || start.text.starts_with("config.") ||
         start.text.starts_with("global.") || start.text == "template.decl" ||
         start.text == "func.decl" || declaresLaunch(start);
}

static bool definesCommand(const Token &start) {
  return start.text == "command.def" || start.text == "command.program.def";
}

LogicalResult RecordParser::run(bool declarations) {
  p.rewind(first);
  while (!p.at(Token::End) && p.errorCount <= limits::reportedErrors) {
    const Token &start = p.peek();
    try {
      if (declarations == isDeclaration(start))
        record();
      else if (const Token *end = declarationEnds.lookup(&start))
        p.rewind(*end);
      else
        p.skipStatement();
      if (declarations && isDeclaration(start))
        declarationEnds[&start] = &p.peek();
      if (declarations)
        noteLaunchable(start);
    } catch (const SyntaxError &) {
      p.rewind(start);
      p.skipStatement();
    }
  }
  return failure(p.errorCount != 0);
}

void RecordParser::record() {
  if (p.at(Token::Hash))
    return p.encodingAlias();
  if (!p.at(Token::Word))
    p.failExpected("an op");
  const Token &name = p.next();
  p.op = &name;
  p.b.setLoc(p.locate(name));
  p.b.setInsertionPointToEnd(module.getBody());
  p.sizes.clear();
  Parser::Scope scope(p);
  current = lastRequirement = nullptr;
  try {
    if (RecordKind kind = recordKind(name.text); kind == RecordKind::Unknown || isTest(kind))
      p.failUnknownOp(name);
    if (name.text == "target.decl") {
      modifiers();
      declare<loom::TargetOp>(false).setChip("");
    } else if (name.text.contains("target")) {
      target();
    } else if (name.text.starts_with("config.")) {
      config();
    } else if (name.text.starts_with("global.")) {
      global();
    } else if (name.text == "kernel.def") {
      kernel();
    } else if (definesCommand(name) && shared.readsCommands) {
      command();
    } else if (name.text == "template.decl") {
      family();
    } else if (declaresLaunch(name)) {
      launchDeclaration(name);
    } else if (name.text.starts_with("func.") || name.text == "template.def") {
      function();
    } else if (name.text == "module.import") {
      p.expect(Token::String);
      if (p.at("["))
        p.list("[", "]", [&] { p.expect(Token::Symbol); });
    } else {
      skip(name);
    }
    p.skipLocation();
  } catch (const Unsupported &unsupported) {
    defer(name, unsupported);
  } catch (const SizeNeeded &needed) {
    askForSize(name, needed);
    if (p.givenSizes.empty())
      checkForAnySize(name);
  }
}

void RecordParser::skip(const Token &start) {
  p.rewind(start);
  p.skipStatement();
}

/// The name of the record that has just been passed, if it has one.
const Token *RecordParser::symbolSince(const Token &start) const {
  const Token *symbol = std::find_if(&start, &p.peek(), [&](const Token &token) {
    return token.kind == Token::Symbol && &token != &start && (&token)[-1].text != "(" &&
           (&token)[-1].text != "<";
  });
  return symbol == &p.peek() ? nullptr : symbol;
}

void RecordParser::noteLaunchable(const Token &start) {
  if (!start.text.starts_with("kernel.") && !start.text.starts_with("command."))
    return;
  const Token *symbol = symbolSince(start);
  if (!symbol)
    return;
  shared.launchable.insert(symbol->name());
  if (definesCommand(start))
    shared.commands.insert(symbol->name());
  if (start.text == "kernel.def")
    for (const Token *name = &start; name <= symbol; ++name)
      if (name == symbol || name->kind == Token::String)
        shared.kernels.insert(name == symbol ? name->name() : name->text.trim('"'));
}

void RecordParser::defineSymbol(const Token &symbol) {
  // An instance comes from the same token.
  if (defined.try_emplace(symbol.name(), &symbol).first->second != &symbol)
    p.fail(symbol, Diag::Redefinition, symbol.text);
}

/// `amdgpu.target` `<` chip `>` symbol [dictionary]
void RecordParser::target() {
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
    target.setSubgroupSize(options.integer("subgroup_size", 1, limits::subgroupSize));
}

/// (`config.decl` symbol | `config.def` symbol `=` literal) `:` [value `:`] type [where]
void RecordParser::config() {
  bool isDefinition = p.op->text == "config.def";
  auto config = declare<loom::ConfigOp>(isDefinition);
  const Token &literal = p.peek(1);
  if (isDefinition) {
    p.expect("=");
    config.setValueAttr(p.at(Token::Hash) ? p.encoding() : p.literal());
  }
  p.expect(":");
  Operand value;
  if (p.at(Token::Value)) {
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

/// `global.constant` symbol `:` type `=` literal  |  `global.rodata.def` symbol `=` data
/// | `global.rodata` symbol `=` data [`,` `align` integer]  |  `global.rodata.decl` symbol
void RecordParser::global() {
  modifiers();
  const Token &symbol = p.expect(Token::Symbol);
  if (p.op->text == "global.rodata.decl")
    return;
  defineSymbol(symbol);
  Global global;
  if (p.op->text == "global.constant") {
    p.expect(":");
    global.type = p.type();
    if (p.accept("where"))
      p.skipBalanced();
    if (global.type.kind != LoomType::Scalar || !p.accept("="))
      p.unsupported(symbol, "a global that the host initialises", Lack::OutOfScope);
    const Token &literal = p.peek();
    global.value = global.type.element->constant(p.literal());
    if (!global.value)
      p.fail(literal, Diag::BadLiteral, literal.text, global.type.str(), "");
  } else {
    p.expect("=");
    global = parseData(p);
    if (p.accept(",")) {
      p.expect("align");
      const Token &number = p.peek();
      global.alignment = checkAlignment(p, number, p.integer());
    }
  }
  p.globals[symbol.name()] = global;
}

void RecordParser::seeGlobalsOf(const RecordParser &other) {
  for (const auto &[name, global] : other.p.globals)
    if (global.value ? !defined.contains(name) : !p.globals.contains(name))
      p.globals[name] = global;
}

LogicalResult importSources(ArrayRef<Source> sources, ModuleOp module,
                            ArrayRef<std::string> roots) {
  auto shared = std::make_shared<SharedState>();
  shared->sources.assign(sources.begin(), sources.end());
  bool isValid = true;
  for (size_t file : llvm::seq(sources.size())) {
    shared->files.push_back(std::make_unique<RecordParser>(*shared, file, module));
    if (failed(shared->files.back()->checkTokens()))
      return failure();
    isValid &= succeeded(shared->files.back()->run(/*declarations=*/true));
    shared->files.back()->shareFamilyPromises();
  }
  shared->readsCommands =
      roots.empty() || llvm::any_of(roots, [&](StringRef root) {
        root.consume_front("@");
        return shared->commands.contains(root) || !shared->kernels.contains(root);
      });
  shared->constants.readConfiguration(module);
  for (const auto &file : shared->files) {
    for (const auto &other : shared->files)
      if (other != file)
        file->seeGlobalsOf(*other);
    file->adoptFamilyPromises();
    isValid &= succeeded(file->run(/*declarations=*/false));
  }
  if (!shared->sizedRecords.empty())
    module.getContext()->getLoadedDialect<loom::LoomDialect>()->parseInstance =
        [shared](uint64_t record, ArrayRef<int64_t> sizes, ModuleOp into) {
          auto [file, start] = shared->sizedRecords.at(record);
          return file->instance(*start, sizes, into);
        };
  return success(isValid);
}

Attribute parseBinding(StringRef text, MLIRContext *context) {
  Source source;
  source.append(text, {.buffer = StringAttr::get(context, "")});
  // Text that is no literal is reported once its key's type and declaration are known.
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) { return success(); });
  try {
    TokenReader reader(source, context);
    if (failed(reader.checkTokens()))
      return StringAttr::get(context, text);
    if (isOutOfDoubleRange(reader.peek().text))
      return StringAttr::get(context, text);
    Attribute value = reader.attribute();
    return reader.at(Token::End) ? value : StringAttr::get(context, text);
  } catch (const SyntaxError &) {
    return StringAttr::get(context, text);
  }
}

} // namespace hrx
