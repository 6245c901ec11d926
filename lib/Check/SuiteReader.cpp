// Reads the records that are tests, and finds what they call.
#include "CaseReader.h"
#include "Value.h"

#include "hrx/Dialect/Limits.h"

#include "llvm/Support/Path.h"

namespace hrx::check {

static bool isCallable(const Record &record) {
  using enum RecordKind;
  return llvm::is_contained({Function, Kernel, Program, Template}, record.kind);
}

static bool isCase(const Record &record) {
  return record.kind == RecordKind::Case || record.kind == RecordKind::Scenario;
}

static Callee::Kind kindOf(const Record &record) {
  return isKernel(record)                     ? Callee::Kernel
         : record.kind == RecordKind::Program ? Callee::Program
                                              : Callee::Function;
}

namespace {
class SuiteReader {
public:
  explicit SuiteReader(Records &records) : records(records) {}

  std::optional<std::vector<Case>> read() {
    if (failed(records.checkTokens()))
      return std::nullopt;
    readAll(std::mem_fn(&Record::definesTarget), &SuiteReader::target);
    readAll(isCase, &SuiteReader::test);
    if (errors == 0)
      readAll([](const Record &record) { return record.kind == RecordKind::Benchmark; },
              &SuiteReader::benchmark);
    return errors == 0 ? std::optional(std::move(suite)) : std::nullopt;
  }

private:
  using Kind = function_ref<bool(const Record &)>;

  void readAll(Kind isOfKind, void (SuiteReader::*read)(TokenReader &, const Record &)) {
    for (const Record &record : records.all()) {
      if (!isOfKind(record) || errors > limits::reportedErrors)
        continue;
      try {
        (this->*read)(records.readerAt(record), record);
      } catch (const SyntaxError &) {
        ++errors;
      }
    }
  }

  [[noreturn]] void failUndefined(TokenReader &p, const Token &symbol, Kind isOfKind,
                                  StringRef what) const {
    SmallVector<StringRef> known;
    for (const Record &record : records.all())
      if (isOfKind(record))
        known.push_back(record.name());
    p.fail(symbol, Diag::UndefinedSymbol, what, symbol.name(),
           suggestion(symbol.name(), known, "@"));
  }

  /// `<` chip `>` symbol [dictionary]. Another back end's target goes by that back end's name.
  void target(TokenReader &p, const Record &record) {
    if (record.kind != RecordKind::Target) {
      chips[&record] = record.op().rsplit('.').first;
      return;
    }
    p.expect("<");
    StringRef chip = p.expect(Token::Word).text;
    p.expect(">");
    p.expect(Token::Symbol);
    if (p.at("{"))
      if (auto processor = cast<DictionaryAttr>(p.attribute()).getAs<StringAttr>("processor"))
        chip = processor;
    chips[&record] = chip;
  }

  /// Empty unless the definition is pinned. The compiler refuses a target that is ambiguous.
  StringRef chipOf(const Record &definition) const {
    RecordList found =
        records.resolve(definition.target, definition.file, std::mem_fn(&Record::definesTarget));
    return found.empty() || definition.kind == RecordKind::Program ? ""
                                                                   : chips.lookup(found.front());
  }

  /// Kernels for other chips may be exported under the name, and then it means them too.
  void addVersions(RecordList &kernels, StringRef name) const {
    const RecordList own = kernels;
    for (const Record *other : records.named(name))
      if (isKernel(*other) && llvm::all_of(own, [&](const Record *kernel) {
            return kernel->exportedName == other->exportedName && chipOf(*kernel) != chipOf(*other);
          }))
        kernels.push_back(other);
  }

  Callee findCallee(TokenReader &p, size_t file, const Token &symbol, Callee::Kind wanted) const {
    StringRef name = symbol.name();
    // `func.call` is also June's spelling of a kernel's launch.
    RecordList found = records.resolve(name, file, [&](const Record &record) {
      return isCallable(record) &&
             (kindOf(record) == wanted || (wanted == Callee::Function && isKernel(record)));
    });
    if (wanted != Callee::Program && llvm::all_of(llvm::make_pointee_range(found), isKernel))
      addVersions(found, name);
    if (found.empty())
      found = records.resolve(name, file, isCallable);
    if (found.empty())
      failUndefined(p, symbol, isCallable,
                    wanted == Callee::Program ? "program" : "kernel or function");

    const Record &first = *found.front();
    if (llvm::any_of(llvm::drop_begin(found), [&](const Record *other) {
          return !isKernel(*other) || other->exportedName != first.exportedName;
        })) {
      if (first.file == found[1]->file)
        p.fail(symbol, Diag::Redefinition, symbol.text);
      p.fail(symbol, Diag::AmbiguousSymbol, name);
    }
    Callee callee{name.str(), kindOf(first), found};
    if (llvm::none_of(found, [&](const Record *version) { return chipOf(*version).empty(); }))
      for (const Record *version : found)
        callee.chips.push_back(chipOf(*version).str());
    return callee;
  }

  /// [`public`] symbol region
  void test(TokenReader &p, const Record &record) {
    p.accept("public");
    const Token &symbol = p.expect(Token::Symbol);
    if (llvm::any_of(records.named(symbol.name()), [&](const Record *other) {
          return other->file == record.file && positions.contains(other);
        }))
      p.fail(symbol, Diag::Redefinition, symbol.text);
    positions[&record] = suite.size();
    Case &test = suite.emplace_back(symbol.name().str());
    if (record.kind == RecordKind::Scenario)
      test.skipReason = "scenarios are not run";
    else
      readCaseBody(p, test, llvm::sys::path::parent_path(records.pathOf(record)),
                   [&](const Token &callee, Callee::Kind wanted) {
                     return findCallee(p, record.file, callee, wanted);
                   });
  }

  Case &findCase(TokenReader &p, size_t file, const Token &symbol) {
    RecordList found = records.resolve(symbol.name(), file, isCase);
    if (found.empty())
      failUndefined(p, symbol, isCase, "case");
    if (found.size() > 1)
      p.fail(symbol, Diag::AmbiguousSymbol, symbol.name());
    return suite[positions.lookup(found.front())];
  }

  /// `<` symbol `>` [symbol] [`{` (name `=` literal),* `}`]
  void benchmark(TokenReader &p, const Record &record) {
    p.expect("<");
    Case &test = findCase(p, record.file, p.expect(Token::Symbol));
    p.expect(">");
    if (!test.skipReason.empty())
      return;
    Benchmark benchmark{p.at(Token::Symbol) ? p.next().name().str() : test.name};
    auto names = llvm::map_to_vector(
        test.parameters, [](const Parameter &known) -> StringRef { return known.name; });
    if (p.at("{"))
      p.list("{", "}", [&] {
        const Parameter &parameter = test.parameters[p.choose("parameter", names)];
        const DataType &type = *test.variables[parameter.slot].type.element;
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

  Records &records;
  std::vector<Case> suite;
  /// Each target record's chip, and each case's position in the suite.
  DenseMap<const Record *, StringRef> chips;
  DenseMap<const Record *, size_t> positions;
  int64_t errors = 0;
};
} // namespace

std::optional<std::vector<Case>> readSuite(Records &records) { return SuiteReader(records).read(); }

} // namespace hrx::check
