// The top level of a file, and its targets, configuration and globals.
#include "Records.h"

#include "Views.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Dialect/NameRule.h"
#include "hrx/Import/Import.h"
#include "hrx/Support/NumberText.h"

namespace hrx {

/// Whether other records may refer to it while they are parsed.
static bool isDeclaration(const Record &record) {
  using enum RecordKind;
  // A global that hrxc lacks is of no known kind, but its loads must say why they fail.
  return record.op().starts_with("global.") ||
         llvm::is_contained({Alias, Config, Family, FunctionDeclaration, LaunchDeclaration},
                            record.kind);
}

LogicalResult RecordParser::run(bool declarations) {
  for (const Record &record : records) {
    if (declarations != isDeclaration(record) || p.errorCount > limits::reportedErrors)
      continue;
    try {
      parse(record);
    } catch (const SyntaxError &) { // NOLINT(bugprone-empty-catch)
      // It has been reported, and the index knows where the next record starts.
    }
  }
  return failure(p.errorCount != 0);
}

void RecordParser::parse(const Record &record) {
  p.op = &record.tokens.front();
  p.rewind(*p.op);
  p.b.setLoc(p.locate(*p.op));
  p.b.setInsertionPointToEnd(module.getBody());
  Parser::Scope scope(p);
  current = lastRequirement = nullptr;
  try {
    if (record.kind == RecordKind::Alias)
      p.encodingAlias();
    else
      parseByKind(record);
    p.skipLocation();
    if (&p.peek() < &record.end())
      failAsNoRecord();
  } catch (const Unsupported &unsupported) {
    defer(record, unsupported);
  }
}

void RecordParser::parseByKind(const Record &record) {
  if (record.kind == RecordKind::Unknown || isTest(record.kind))
    failAsNoRecord();
  p.next();
  switch (record.kind) {
  case RecordKind::Import:
    p.expect(Token::String);
    if (p.at("["))
      p.list("[", "]", [&] { p.expect(Token::Symbol); });
    return;
  case RecordKind::Target:
    return target();
  case RecordKind::TargetDeclaration:
    modifiers();
    return declare<loom::TargetOp>(false).setChip("");
  case RecordKind::Config:
    return config();
  case RecordKind::Global:
    return global();
  case RecordKind::Function:
  case RecordKind::FunctionDeclaration:
  case RecordKind::Template:
    return function();
  case RecordKind::Family:
    return family();
  case RecordKind::Kernel:
    return kernel();
  case RecordKind::Program:
    return shared.readsCommands ? command() : skip(record);
  case RecordKind::LaunchDeclaration:
    return launchDeclaration(record);
  default:
    llvm_unreachable("an alias, a test or an unknown record");
  }
}

void RecordParser::failAsNoRecord() {
  if (!p.at(Token::Word))
    p.failExpected("an op");
  p.failUnknownOp(p.peek());
}

void RecordParser::skip(const Record &record) {
  p.rewind(record.end());
  // The records after it would otherwise be lost in silence.
  if (record.lacksBrace)
    p.fail(record.tokens.front(), Diag::Expected, "a '}' to end this record",
           "the end of the file");
}

void RecordParser::shareLaunchable() {
  for (const Record &record : records) {
    if (!record.symbol ||
        (!record.op().starts_with("kernel.") && !record.op().starts_with("command.")))
      continue;
    shared.launchable.insert(record.name());
    if (record.kind == RecordKind::Program)
      shared.commands.insert(record.name());
    if (record.kind == RecordKind::Kernel) {
      shared.kernels.insert(record.name());
      shared.kernels.insert(record.exportedName);
    }
  }
}

void RecordParser::defineSymbol(const Token &symbol) {
  if (!defined.insert(symbol.name()).second)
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
  bool isPublic = modifiers().isPublic;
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
  global.isPublic = isPublic;
  p.globals[symbol.name()] = global;
}

static void shareGlobals(SharedState &shared) {
  llvm::StringMap<SmallVector<const Global *, 1>> definitions;
  for (const auto &file : shared.files)
    for (const auto &[name, global] : file->globals())
      definitions[name].push_back(&global);

  for (auto &entry : definitions) {
    auto &found = entry.second;
    keepMeant(
        found, /*isOwn=*/[](const Global *) { return false; }, std::mem_fn(&Global::isPublic));
    // Among equals, one without a value counts only if none has one.
    if (llvm::any_of(found, [](const Global *global) { return global->value; }))
      llvm::erase_if(found, [](const Global *global) { return !global->value; });
    else
      found.truncate(1);
    Global &meant = shared.globals[entry.getKey()] = *found.front();
    meant.isAmbiguous = llvm::any_of(llvm::drop_begin(found), [&](const Global *other) {
      return other->value != meant.value || !sameType(other->type, meant.type).holds ||
             other->alignment != meant.alignment;
    });
  }
}

LogicalResult importSources(ArrayRef<Source> sources, ModuleOp module,
                            ArrayRef<std::string> roots) {
  SharedState shared{sources};
  bool isValid = true;
  for (size_t file : llvm::seq(sources.size())) {
    shared.files.push_back(std::make_unique<RecordParser>(shared, file, module));
    if (failed(shared.files.back()->checkTokens()))
      return failure();
    isValid &= succeeded(shared.files.back()->run(/*declarations=*/true));
    shared.files.back()->shareLaunchable();
    shared.files.back()->shareFamilyPromises();
  }
  shareGlobals(shared);
  shared.readsCommands = roots.empty() || llvm::any_of(roots, [&](StringRef root) {
                           root.consume_front("@");
                           return shared.commands.contains(root) || !shared.kernels.contains(root);
                         });
  for (const auto &file : shared.files) {
    file->adoptFamilyPromises();
    isValid &= succeeded(file->run(/*declarations=*/false));
  }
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
