#include "CaseReader.h"
#include "Value.h"

#include <filesystem>

namespace hrx::check {

/// Over all of one case's parameters.
static constexpr int64_t maxCombinations = 1 << 20;

Number readNumber(TokenReader &reader, const DataType &type) {
  const Token &token = reader.peek();
  Attribute literal = reader.literal();
  std::optional<int64_t> integer = loom::integerValue(literal);
  if (auto truth = dyn_cast<BoolAttr>(literal))
    integer = type.bits == 1 ? std::optional<int64_t>(truth.getValue()) : std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(literal); real && !type.isInteger())
    return {.real = real.getValueAsDouble()};
  if (!integer || (type.isInteger() && !fits(type, *integer)))
    reader.fail(token, Diag::BadLiteral, token.text, type.name, "");
  return {*integer, double(*integer)};
}

namespace {
class CaseReader {
public:
  CaseReader(TokenReader &reader, Case &test, StringRef folder, CalleeLookup findCallee)
      : p(reader), test(test), folder(folder), findCallee(findCallee) {}

  void body() {
    p.expect("{");
    while (!p.accept("check.return")) {
      if (p.at("}"))
        p.fail(p.peek(), Diag::MissingTerminator, "check.return");
      statement();
      if (!test.skipReason.empty())
        return;
      skipLocation();
    }
    skipLocation();
    p.expect("}");
  }

private:
  using Syntax = void (CaseReader::*)();

  /// [value,+ `=`] op-name ...
  void statement() {
    static constexpr std::pair<StringRef, Syntax> table[] = {
        {"check.expect", &CaseReader::needsProvider},
        {"check.expect.approximate", &CaseReader::expectation},
        {"check.expect.bitwise", &CaseReader::expectation},
        {"check.expect.close", &CaseReader::expectation},
        {"check.expect.equal", &CaseReader::expectation},
        {"check.expect.event", &CaseReader::expectEvent},
        {"check.expect.shape", &CaseReader::expectShape},
        {"check.file.read.npy", &CaseReader::readFile},
        {"check.file.write.npy", &CaseReader::writeFile},
        {"check.generate.fill", &CaseReader::fill},
        {"check.generate.iota", &CaseReader::iota},
        {"check.generate.random.uniform", &CaseReader::uniform},
        {"check.literal", &CaseReader::fill},
        {"check.oracle.call", &CaseReader::needsProvider},
        {"check.param.choice", &CaseReader::choiceParameter},
        {"check.param.range", &CaseReader::rangeParameter},
        {"check.param.seed", &CaseReader::seedParameter},
        {"check.requires", &CaseReader::condition},
        {"check.skip_if", &CaseReader::condition},
        {"check.tensor.view", &CaseReader::alias},
        {"command.launch", &CaseReader::call},
        {"command.program.launch", &CaseReader::call},
        {"func.call", &CaseReader::call},
        {"index.constant", &CaseReader::constant},
        {"kernel.launch", &CaseReader::call},
        {"scalar.constant", &CaseReader::constant},
    };
    static const auto names = llvm::to_vector(llvm::make_first_range(table));
    results.clear();
    if (p.at(Token::Value)) {
      p.list([&] { results.push_back(&p.expect(Token::Value)); });
      p.expect("=");
    }
    if (!p.at(Token::Word))
      p.failExpected("an op");
    op = &p.next();
    size_t known = test.variables.size();
    (this->*table[p.choose(*op, "op of a case", names)].second)();
    if (test.variables.size() == known && test.skipReason.empty())
      demandResults(0);
  }

  void skipLocation() {
    if (p.accept("loc"))
      p.skipBalanced();
  }

  void add(decltype(Step::action) action) {
    auto at = p.locate(*op)->findInstanceOf<FileLineColLoc>();
    test.steps.push_back(
        {llvm::formatv("{0}:{1}:{2}", at.getFilename().getValue(), at.getLine(), at.getColumn()),
         std::move(action)});
  }

  /// keyword `(` ... `)`
  template <typename Inside> auto clause(StringRef keyword, Inside inside) {
    p.expect(keyword);
    p.expect("(");
    auto value = std::invoke(inside, *this);
    p.expect(")");
    return value;
  }

  // Values and types

  std::string spell(const ValueType &type) const {
    std::string text;
    for (const Dimension &dimension : type.shape)
      text += (dimension.slot ? "[%" + test.variables[*dimension.slot].name + "]"
                              : std::to_string(dimension.size)) +
              "x";
    text += type.element->name;
    return type.isTensor ? "tensor<" + text + ">" : text;
  }

  const ValueType &typeOf(Slot slot) const { return test.variables[slot].type; }

  void demand(bool suits, StringRef needs, const ValueType &found) {
    if (!suits)
      p.fail(*op, Diag::UnsuitableType, op->text, needs, spell(found));
  }

  void demandResults(size_t count) {
    if (results.size() != count)
      p.fail(*op, Diag::WrongCount, op->text, count, "results", results.size());
  }

  Slot define(const Token &name, const ValueType &type) {
    if (!slots.try_emplace(name.name(), test.variables.size()).second)
      p.fail(name, Diag::Redefinition, name.text);
    test.variables.push_back({name.name().str(), type});
    return test.variables.size() - 1;
  }

  Slot defineResult(const ValueType &type) {
    demandResults(1);
    return define(*results.front(), type);
  }

  Slot operand() {
    const Token &name = p.expect(Token::Value);
    auto found = slots.find(name.name());
    if (found == slots.end())
      p.fail(name, Diag::UndefinedValue, name.name(),
             suggestion(name.name(), llvm::to_vector(slots.keys()), "%"));
    return found->second;
  }

  Slot integerOperand() {
    Slot slot = operand();
    demand(!typeOf(slot).isTensor && typeOf(slot).element->isInteger(), "an integer", typeOf(slot));
    return slot;
  }

  int64_t integerFrom(int64_t least, StringRef what) {
    const Token &token = p.peek();
    int64_t value = p.integer();
    if (value < least)
      p.fail(token, Diag::BadParameter, what, llvm::formatv("at least {0}", least));
    return value;
  }

  Dimension dimension() {
    return p.at(Token::Value) ? Dimension{.slot = integerOperand()}
                              : Dimension{integerFrom(0, "an extent")};
  }

  /// scalar | `tensor` `<` (integer | `[` value `]`)* scalar `>`
  ValueType type() {
    ValueType type{.isTensor = p.accept("tensor")};
    if (type.isTensor)
      p.expect("<");
    while (type.isTensor && (p.at(Token::Integer) || p.at("["))) {
      bool isNamed = p.accept("[");
      type.shape.push_back(dimension());
      if (isNamed)
        p.expect("]");
    }
    const Token &name = p.peek();
    type.element = findArgumentType(name.text);
    if (!type.element || type.element->kind == DataType::Buffer)
      p.failExpected(type.isTensor ? "a scalar type" : "a scalar or tensor type");
    p.next();
    if (type.isTensor)
      p.expect(">");
    return type;
  }

  /// The type that is written for an operand. Extents that are values are compared at run time.
  void checkType(Slot slot) {
    const Token &start = p.peek();
    ValueType written = type();
    const ValueType &held = typeOf(slot);
    auto agree = [](const Dimension &a, const Dimension &b) {
      return a.slot || b.slot || a.size == b.size;
    };
    if (written.element != held.element || written.isTensor != held.isTensor ||
        !std::ranges::equal(written.shape, held.shape, agree))
      p.fail(start, Diag::TypeMismatch, test.variables[slot].name, spell(held), spell(written));
  }

  void checkTypes(StringRef open, StringRef close, ArrayRef<Slot> operands) {
    p.expect(open);
    for (const Slot &slot : operands) {
      if (&slot != operands.begin())
        p.expect(",");
      checkType(slot);
    }
    p.expect(close);
  }

  ValueType annotation() {
    p.expect(":");
    return type();
  }

  // Literals come before the type that gives them meaning, so they are read twice.

  const Token *literal() {
    const Token &token = p.peek();
    p.literal();
    return &token;
  }

  std::pair<const Token *, const Token *> interval() {
    const Token *lower = literal();
    p.expect("to");
    return {lower, literal()};
  }

  Number numberAt(const Token *token, const DataType &type) {
    const Token &resume = p.peek();
    p.rewind(*token);
    Number number = readNumber(p, type);
    p.rewind(resume);
    return number;
  }

  std::pair<Number, Number> intervalAt(std::pair<const Token *, const Token *> ends,
                                       const DataType &type) {
    Number lower = numberAt(ends.first, type), upper = numberAt(ends.second, type);
    if (type.isInteger() ? lower.integer > upper.integer
                         : lower.real > upper.real || !std::isfinite(upper.real - lower.real))
      p.fail(*ends.second, Diag::BadParameter, "an interval", "finite, with its lower end first");
    return {lower, upper};
  }

  // Parameters

  /// [`name` `(` string `)`] `:` type. Gives the element type of the new, last parameter.
  const DataType &beginParameter(bool mustBeInteger) {
    std::string name = p.at("name") ? clause("name", &CaseReader::string) : "";
    ValueType type = annotation();
    demand(!type.isTensor && (type.element->isInteger() || !mustBeInteger),
           mustBeInteger ? "an integer" : "a scalar", type);
    Slot slot = defineResult(type);
    if (name.empty())
      name = test.variables[slot].name;
    if (llvm::any_of(test.parameters, [&](const Parameter &other) { return other.name == name; }))
      p.fail(*op, Diag::Redefinition, name);
    test.parameters.push_back({name, slot});
    return *type.element;
  }

  void addSample(Number number) {
    Parameter &parameter = test.parameters.back();
    parameter.values.push_back(encode(*typeOf(parameter.slot).element, number));
    if (combinations * int64_t(parameter.values.size()) > maxCombinations)
      p.fail(*op, Diag::LimitExceeded, "the number of this case's combinations", maxCombinations);
  }

  void endParameter() {
    if (test.parameters.back().values.empty())
      p.fail(*op, Diag::BadParameter, "the number of a parameter's values", "at least 1");
    combinations *= int64_t(test.parameters.back().values.size());
  }

  /// `values` `(` `[` integer,* `]` `)`
  void choiceParameter() {
    auto choices = clause("values", [&](auto &) {
      SmallVector<const Token *> tokens;
      p.list("[", "]", [&] { tokens.push_back(literal()); });
      return tokens;
    });
    const DataType &type = beginParameter(false);
    for (const Token *choice : choices)
      addSample(numberAt(choice, type));
    endParameter();
  }

  /// (`linear` | `po2`) `bounds` `(` literal `to` literal `)` [`step` `(` literal `)`]
  void rangeParameter() {
    bool doubles = p.choose("policy", {"linear", "po2"}) == 1;
    auto ends = clause("bounds", &CaseReader::interval);
    const Token *stepToken = p.at("step") ? clause("step", &CaseReader::literal) : nullptr;
    const DataType &type = beginParameter(doubles);
    auto [lower, upper] = intervalAt(ends, type);
    Number step = stepToken ? numberAt(stepToken, type) : Number{1, 1};
    if (stepToken && (doubles || !(step.real > 0) || std::isinf(step.real)))
      p.fail(*stepToken, Diag::BadParameter, "a step", "positive, and only in a linear range");

    if (type.isInteger()) {
      for (__int128 value = doubles ? 1 : lower.integer; value <= upper.integer;
           value += doubles ? value : step.integer)
        if (value >= lower.integer)
          addSample({int64_t(value)});
    } else {
      // Rounding must not lose the upper end of a range such as 0 to 0.3 in steps of 0.1.
      double lastStep = (upper.real - lower.real) / step.real * (1 + 1e-12);
      for (int64_t i = 0; double(i) <= lastStep; ++i)
        addSample({.real = std::min(lower.real + double(i) * step.real, upper.real)});
    }
    endParameter();
  }

  /// `base` `(` integer `)` `count` `(` integer `)`
  void seedParameter() {
    uint64_t base = clause("base", [&](auto &) { return p.integer(); });
    uint64_t count = clause("count", [&](auto &) { return integerFrom(0, "a count"); });
    beginParameter(true);
    for (uint64_t i = 0; i < count; ++i)
      addSample({int64_t(base + i)});
    endParameter();
  }

  // Data

  void defineFill(const Token *value) {
    ValueType type = annotation();
    demand(!type.isTensor || op->text == "check.generate.fill", "a scalar", type);
    add(Define{defineResult(type), Fill{numberAt(value, *type.element)}});
  }
  void constant() { defineFill(literal()); }
  void fill() { defineFill(clause("value", &CaseReader::literal)); }

  /// `offset` `(` literal `)` `step` `(` literal `)` [`period` `(` integer `)`]
  void iota() {
    const Token *offset = clause("offset", &CaseReader::literal);
    const Token *step = clause("step", &CaseReader::literal);
    Iota iota;
    if (p.at("period"))
      iota.period = clause("period", [&](auto &) { return integerFrom(1, "a period"); });
    ValueType type = annotation();
    iota.offset = numberAt(offset, *type.element);
    iota.step =
        numberAt(step, type.element->isInteger() ? *findArgumentType("i64") : *type.element);
    add(Define{defineResult(type), iota});
  }

  /// `seed` `(` value `)` `range` `(` literal `to` literal `)`
  void uniform() {
    Slot seed = clause("seed", &CaseReader::integerOperand);
    auto ends = clause("range", &CaseReader::interval);
    ValueType type = annotation();
    auto [lower, upper] = intervalAt(ends, *type.element);
    add(Define{defineResult(type), Uniform{seed, lower, upper}});
  }

  /// value `offset` `(` integer `)` `:` type `->` type
  void alias() {
    Slot tensor = operand();
    uint64_t offset = clause("offset", [&](auto &) { return integerFrom(0, "an offset"); });
    p.expect(":");
    checkType(tensor);
    p.expect("->");
    ValueType result = type();
    demand(typeOf(tensor).isTensor, "a tensor", typeOf(tensor));
    demand(result.isTensor, "a tensor", result);
    add(Define{defineResult(result), Alias{tensor, offset}});
  }

  std::string string() { return p.string(); }
  std::string path() {
    return std::filesystem::path(folder.str()) / clause("path", &CaseReader::string);
  }

  void readFile() {
    std::string file = path();
    Slot result = defineResult(annotation());
    add(Define{result, ReadFile{file, test.variables[result].name}});
  }

  /// `value` `(` value `)` `path` `(` string `)` [`mode` `(` word `)`] `:` type
  void writeFile() {
    Slot value = clause("value", &CaseReader::operand);
    std::string file = path();
    auto mode = [&](auto &) { return p.choose("mode", {"always", "on_failure"}); };
    bool onlyOnFailure = p.at("mode") && clause("mode", mode) == 1;
    p.expect(":");
    checkType(value);
    add(WriteFile{value, file, onlyOnFailure});
  }

  // Calls

  Callee callee() {
    static constexpr StringRef kinds[] = {"a function", "a kernel", "a program"};
    const Token &symbol = p.expect(Token::Symbol);
    Callee::Kind wanted = op->text == "func.call"       ? Callee::Function
                          : op->text == "kernel.launch" ? Callee::Kernel
                                                        : Callee::Program;
    Callee found = findCallee(symbol, wanted);
    if (found.kind != wanted && (wanted != Callee::Function || found.kind != Callee::Kernel))
      p.fail(symbol, Diag::UnsuitableType, op->text, kinds[wanted],
             found.kind == Callee::Program ? "a program, which takes 'command.launch'"
                                           : kinds[found.kind]);
    return found;
  }

  /// symbol [`[` value,* `]`] `(` value,* `)` `:` [`[` type,* `]`] `(` type,* `)` [`->` results]
  void call() {
    auto skipHints = [&] {
      while (llvm::is_contained({"pure", "hot", "cold", "inline", "noinline"}, p.peek().text))
        p.next();
    };
    skipHints();
    Call call{callee()};
    if (op->text != "func.call" && p.at("["))
      p.list("[", "]", [&] { call.workload.push_back(operand()); });
    p.list("(", ")", [&] { call.arguments.push_back(operand()); });
    skipHints();
    p.expect(":");
    if (p.at("[") || !call.workload.empty())
      checkTypes("[", "]", call.workload);
    checkTypes("(", ")", call.arguments);
    if (call.callee.kind == Callee::Program) {
      llvm::append_range(call.workload, call.arguments);
      call.arguments = std::exchange(call.workload, {});
    }

    std::vector<ValueType> types;
    if (p.accept("->"))
      p.list("(", ")", [&] { types.push_back(type()); });
    demandResults(call.callee.kind == Callee::Function ? types.size() : 0);
    demandResults(types.size());
    for (auto [name, type] : llvm::zip(results, types)) {
      demand(!type.isTensor, "scalars as its results", type);
      call.results.push_back(define(*name, type));
    }
    add(std::move(call));
  }

  // Expectations

  double tolerance() {
    const Token &token = p.peek();
    double value = readNumber(p, *findArgumentType("f64")).real;
    if (!(value >= 0))
      p.fail(token, Diag::BadParameter, "a tolerance", "at least 0");
    return value;
  }

  /// `actual` `(` value `)` `expected` `(` value `)` [tolerances] `:` type [`,` type]
  void expectation() {
    Expect expect{clause("actual", &CaseReader::operand), clause("expected", &CaseReader::operand)};
    if (op->text.ends_with(".equal") || op->text.ends_with(".bitwise"))
      expect.comparison = {op->text.ends_with(".equal") ? Comparison::Equal : Comparison::Bitwise};
    else
      expect.comparison = {Comparison::Close, clause("atol", &CaseReader::tolerance),
                           clause("rtol", &CaseReader::tolerance), clause("nan", [&](auto &) {
                             return p.choose("policy", {"same", "different"}) == 0;
                           })};
    p.expect(":");
    const Token &written = p.peek();
    checkType(expect.actual);
    if (!op->text.ends_with(".approximate") || !p.accept(","))
      p.rewind(written);
    checkType(expect.expected);
    add(expect);
  }

  /// `value` `(` value `)` `shape` `(` `[` (integer | value),* `]` `)` `:` type
  void expectShape() {
    ExpectShape expect{clause("value", &CaseReader::operand)};
    clause("shape", [&](auto &) {
      p.list("[", "]", [&] { expect.shape.push_back(dimension()); });
      return true;
    });
    p.expect(":");
    checkType(expect.value);
    add(std::move(expect));
  }

  // Ops that name a provider: a plug-in of AMD's test runner

  /// `<` word `>` [dictionary]
  std::pair<StringRef, DictionaryAttr> provider() {
    p.expect("<");
    StringRef name = p.expect(Token::Word).text;
    p.expect(">");
    return {name, p.at("{") ? cast<DictionaryAttr>(p.attribute()) : DictionaryAttr::get(p.context)};
  }

  void lacks(StringRef provider) {
    test.skipReason = llvm::formatv("there is no provider '{0}' for {1}", provider, op->text);
  }
  void needsProvider() { lacks(provider().first); }

  /// Any fault fails a case, so one that expects no reports needs nothing more.
  void expectEvent() {
    auto [name, attributes] = provider();
    auto count = attributes.getAs<IntegerAttr>("count");
    if (name != "device" || !count || !count.getValue().isZero())
      lacks(name);
  }

  void condition() {
    auto [name, attributes] = provider();
    std::string reason = p.at("reason") ? clause("reason", &CaseReader::string) : "";
    bool isFeature = name == "target.feature";
    auto given = attributes.getAs<StringAttr>(isFeature ? "feature" : "target");
    StringRef chip = given ? given.getValue() : "";
    if (isFeature ? !chip.consume_front("amdgpu.") : name != "hal.amdgpu.target" || !given)
      return lacks(name);
    bool mustMatch = op->text == "check.requires";
    if (reason.empty())
      reason = ((mustMatch ? "it requires " : "it is not for ") + chip).str();
    test.conditions.push_back({chip.str(), isFeature, mustMatch, reason});
  }

  TokenReader &p;
  Case &test;
  StringRef folder;
  CalleeLookup findCallee;
  llvm::StringMap<Slot> slots;
  int64_t combinations = 1;
  /// Of the statement being read.
  const Token *op = nullptr;
  SmallVector<const Token *> results;
};
} // namespace

void readCaseBody(TokenReader &reader, Case &into, StringRef folder, CalleeLookup findCallee) {
  CaseReader(reader, into, folder, findCallee).body();
}

} // namespace hrx::check
