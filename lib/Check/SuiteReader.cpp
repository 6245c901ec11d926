// Finds the records that matter to tests. All else in a file is the compiler's to read and judge.
#include "CaseReader.h"
#include "Value.h"

#include "hrx/Driver/Expand.h"

#include "llvm/Support/Path.h"

#include <deque>

namespace hrx::check {

namespace {
struct File {
  TokenReader reader;
  StringRef folder;
  /// The first tokens of its top-level records.
  std::vector<const Token *> records;
  llvm::StringMap<Callee> callees;
  /// Each target record's chip.
  llvm::StringMap<std::string> targets;
  /// Positions in the suite.
  llvm::StringMap<size_t> cases;
};

class SuiteReader {
public:
  explicit SuiteReader(std::vector<Case> &suite) : suite(suite) {}

  bool read(const Job &job, ArrayRef<Source> sources, MLIRContext *context) {
    for (auto [source, given] : llvm::zip(sources, job.sources))
      findRecords(files.emplace_back(TokenReader(source, context),
                                     llvm::sys::path::parent_path(given.name)));
    if (llvm::any_of(files, [](const File &file) { return failed(file.reader.checkTokens()); }))
      return false;
    readAll({"amdgpu.target"}, &SuiteReader::target);
    readAll({"kernel.def", "func.def"}, &SuiteReader::definition);
    readAll({"check.case", "check.scenario"}, &SuiteReader::test);
    if (isValid)
      readAll({"check.benchmark"}, &SuiteReader::benchmark);
    return isValid;
  }

private:
  static void findRecords(File &file) {
    TokenReader &p = file.reader;
    while (!p.at(Token::End)) {
      const Token &token = p.peek();
      if (token.kind == Token::Word && token.text.contains('.'))
        file.records.push_back(&token);
      p.skipBalanced();
    }
  }

  void readAll(ArrayRef<StringRef> names, void (SuiteReader::*read)(File &, const Token &)) {
    for (File &file : files)
      for (const Token *record : file.records) {
        if (!llvm::is_contained(names, record->text))
          continue;
        file.reader.rewind(record[1]);
        try {
          (this->*read)(file, *record);
        } catch (const SyntaxError &) {
          isValid = false;
        }
      }
  }

  /// As in the compiler, a name means the definition in its own file, or else one in another.
  template <typename T> T *find(File &own, llvm::StringMap<T> File::*table, StringRef name) {
    if (auto found = (own.*table).find(name); found != (own.*table).end())
      return &found->second;
    for (File &file : files)
      if (auto found = (file.*table).find(name); found != (file.*table).end())
        return &found->second;
    return nullptr;
  }

  template <typename T>
  T &lookup(File &own, llvm::StringMap<T> File::*table, const Token &symbol, StringRef what) {
    if (T *found = find(own, table, symbol.name()))
      return *found;
    SmallVector<StringRef> known;
    for (File &file : files)
      llvm::append_range(known, (file.*table).keys());
    own.reader.fail(symbol, Diag::UndefinedSymbol, what, symbol.name(),
                    suggestion(symbol.name(), known, "@"));
  }

  /// `<` chip `>` symbol [dictionary]
  void target(File &file, const Token &) {
    TokenReader &p = file.reader;
    p.expect("<");
    StringRef chip = p.expect(Token::Word).text;
    p.expect(">");
    StringRef symbol = p.expect(Token::Symbol).name();
    if (p.at("{"))
      if (auto processor = cast<DictionaryAttr>(p.attribute()).getAs<StringAttr>("processor"))
        chip = processor;
    file.targets[symbol] = chip;
  }

  /// modifiers symbol
  void definition(File &file, const Token &record) {
    TokenReader &p = file.reader;
    Callee callee{.isKernel = record.text == "kernel.def"};
    for (; p.at(Token::Word) || p.at("(") || p.at("["); p.skipBalanced())
      if (p.at("target") && p.peek(2).kind == Token::Symbol)
        callee.target = p.peek(2).name();
    callee.symbol = p.expect(Token::Symbol).name();
    if (const std::string *chip = find(file, &File::targets, callee.target))
      callee.chip = *chip;
    file.callees[callee.symbol] = callee;
  }

  /// [`public`] symbol region
  void test(File &file, const Token &record) {
    TokenReader &p = file.reader;
    p.accept("public");
    const Token &symbol = p.expect(Token::Symbol);
    if (!file.cases.try_emplace(symbol.name(), suite.size()).second)
      p.fail(symbol, Diag::Redefinition, symbol.text);
    Case &test = suite.emplace_back(symbol.name().str());
    if (record.text == "check.scenario")
      test.skipReason = "scenarios are not run";
    else
      readCaseBody(p, test, file.folder, [&](const Token &callee) {
        return lookup(file, &File::callees, callee, "kernel or function");
      });
  }

  /// `<` symbol `>` [symbol] [`{` (name `=` literal),* `}`]
  void benchmark(File &file, const Token &) {
    TokenReader &p = file.reader;
    p.expect("<");
    Case &test = suite[lookup(file, &File::cases, p.expect(Token::Symbol), "case")];
    p.expect(">");
    if (!test.skipReason.empty())
      return;
    Benchmark benchmark{p.at(Token::Symbol) ? p.next().name().str() : test.name};
    auto names = llvm::map_to_vector(
        test.parameters, [](const Parameter &known) -> StringRef { return known.name; });
    if (p.at("{"))
      p.list("{", "}", [&] {
        const Parameter &parameter = test.parameters[p.choose("parameter", names)];
        const ArgumentType &type = *test.variables[parameter.slot].type.element;
        p.expect("=");
        const Token &literal = p.peek();
        uint64_t value = encode(type, readNumber(p, type));
        if (!llvm::is_contained(parameter.values, value))
          p.fail(literal, Diag::BadParameter, "'" + parameter.name + "'",
                 "one of the values that the case gives it");
        benchmark.fixed.emplace_back(parameter.slot, value);
      });
    test.benchmarks.push_back(std::move(benchmark));
  }

  std::vector<Case> &suite;
  std::deque<File> files;
  bool isValid = true;
};
} // namespace

std::optional<std::vector<Case>> readSuite(const Job &job, std::string &diagnostics) {
  std::vector<Case> suite;
  auto read = [&](ArrayRef<Source> sources, MLIRContext *context) {
    return SuiteReader(suite).read(job, sources, context);
  };
  return readExpandedSources(job, diagnostics, read) ? std::optional(std::move(suite))
                                                     : std::nullopt;
}

} // namespace hrx::check
