// Arithmetic that works lane by lane. One row gives the `scalar.` op and its `vector.` twin.
#include "Parser.h"

#include "mlir/IR/TypeUtilities.h"

#include <variant>

namespace hrx {

using arith::CmpFPredicate;
using arith::CmpIPredicate;
using arith::FastMathFlags;
using loom::SpecialFunction;

arith::FastMathFlags parseFastMathFlags(Parser &p) {
  FastMathFlags flags{};
  do {
    const Token &flag = p.expect(Token::Word);
    p.choose(flag, "flag", {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"});
    flags = flags | *arith::symbolizeFastMathFlags(flag.text);
  } while (p.accept("|"));
  return flags;
}

namespace {
struct Flags {
  FastMathFlags fast{};
  arith::IntegerOverflowFlags overflow{};
};

using Expansion = Value (*)(Emitter &, ValueRange, Flags);

enum Trait : uint8_t { Plain, Wraps, GivesTruth };

struct Row {
  StringLiteral name;
  StringLiteral summary;
  unsigned arity;
  unsigned classes;
  /// The upstream op that means the same or, where there is none, how to build one.
  std::variant<const char *, Expansion> meaning;
  Trait trait = Plain;
};
} // namespace

static Value buildUpstream(Emitter &b, StringRef name, ValueRange x, Flags flags) {
  OperationState state(b.getLoc(), name, x, x[0].getType());
  if (flags.fast != FastMathFlags::none)
    state.addAttribute("fastmath", arith::FastMathFlagsAttr::get(b.getContext(), flags.fast));
  if (flags.overflow != arith::IntegerOverflowFlags::none)
    state.addAttribute("overflowFlags",
                       arith::IntegerOverflowFlagsAttr::get(b.getContext(), flags.overflow));
  return b.OpBuilder::create(state)->getResult(0);
}

static Value multiplyAdd(Emitter &b, ValueRange x, Flags flags) {
  return b.make<arith::AddIOp>(b.make<arith::MulIOp>(x[0], x[1]), x[2]);
}

static Value negate(Emitter &b, ValueRange x, Flags) { return b.sub(b.integerLike(x[0], 0), x[0]); }

static Value integerSign(Emitter &b, ValueRange x, Flags) {
  Value atMostOne = b.make<arith::MinSIOp>(x[0], b.integerLike(x[0], 1));
  return b.make<arith::MaxSIOp>(atMostOne, b.integerLike(x[0], -1));
}

template <bool Left> static Value rotate(Emitter &b, ValueRange x, Flags flags) {
  int64_t widthMask = getElementTypeOrSelf(x[0]).getIntOrFloatBitWidth() - 1;
  Value forward = b.mask(x[1], widthMask);
  Value back = b.mask(negate(b, x[1], flags), widthMask);
  return b.make<arith::OrIOp>(b.make<arith::ShLIOp>(x[0], Left ? forward : back),
                              b.make<arith::ShRUIOp>(x[0], Left ? back : forward));
}

/// `index.div` and `index.rem` are defined only for a dividend >= 0 and a divisor > 0.
template <typename Op> static Value divideIndex(Emitter &b, ValueRange x, Flags) {
  return b.make<Op>(b.make<loom::BoundedOp>(x[0], 0, INT64_MAX),
                    b.make<loom::BoundedOp>(x[1], 1, INT64_MAX));
}

static Value compareWith(Emitter &b, CmpFPredicate predicate, Value x, double constant) {
  return b.make<arith::CmpFOp>(predicate, x, b.floatingLike(x, constant));
}

static Value isNan(Emitter &b, ValueRange x, Flags) {
  return compareWith(b, CmpFPredicate::UNO, x[0], 0);
}

template <CmpFPredicate P> static Value magnitudeAgainstInfinity(Emitter &b, ValueRange x, Flags) {
  return compareWith(b, P, b.make<math::AbsFOp>(x[0]), INFINITY);
}

static Value floatSign(Emitter &b, ValueRange x, Flags) {
  return b.select(compareWith(b, CmpFPredicate::ONE, x[0], 0),
                  b.make<math::CopySignOp>(b.floatingLike(x[0], 1), x[0]), b.floatingLike(x[0], 0));
}

template <SpecialFunction F> static Value special(Emitter &b, ValueRange x, Flags flags) {
  return b.make<loom::SpecialOp>(F, x[0], bitEnumContainsAll(flags.fast, FastMathFlags::afn));
}

/// x * logistic(scale * x), in f32 at least so that the result is rounded once.
static Value gateByLogistic(Emitter &b, Value x, double scale, Flags flags) {
  Type element = getElementTypeOrSelf(x);
  Value wide = b.convertFloat(x, element.isF64() ? element : b.getF32Type());
  Value scaled = scale == 1 ? wide : b.make<arith::MulFOp>(wide, b.floatingLike(wide, scale));
  Value gate = special<SpecialFunction::Logistic>(b, scaled, flags);
  return b.convertFloat(b.make<arith::MulFOp>(wide, gate, flags.fast), element);
}

static Value silu(Emitter &b, ValueRange x, Flags flags) {
  return gateByLogistic(b, x[0], 1, flags);
}

using loom::Address, loom::AnyFloat, loom::Index, loom::Integer;

static constexpr Row twinRows[] = {
    {"addi", "a + b.", 2, Integer, "arith.addi", Wraps},
    {"subi", "a - b.", 2, Integer, "arith.subi", Wraps},
    {"muli", "a * b.", 2, Integer, "arith.muli", Wraps},
    {"shli", "Shifts left.", 2, Integer, "arith.shli", Wraps},
    {"fmai", "a * b + c.", 3, Integer, multiplyAdd, Wraps},
    {"divsi", "The signed quotient, rounded towards zero.", 2, Integer, "arith.divsi"},
    {"divui", "The unsigned quotient.", 2, Integer, "arith.divui"},
    {"remsi", "The remainder, with the sign of a.", 2, Integer, "arith.remsi"},
    {"remui", "The unsigned remainder.", 2, Integer, "arith.remui"},
    {"ceildivsi", "The signed quotient, rounded up.", 2, Integer, "arith.ceildivsi"},
    {"ceildivui", "The unsigned quotient, rounded up.", 2, Integer, "arith.ceildivui"},
    {"floordivsi", "The signed quotient, rounded down.", 2, Integer, "arith.floordivsi"},
    {"negi", "-a.", 1, Integer, negate},
    {"absi", "The magnitude.", 1, Integer, "math.absi"},
    {"signi", "-1, 0 or 1.", 1, Integer, integerSign},
    {"minsi", "The signed minimum.", 2, Integer, "arith.minsi"},
    {"maxsi", "The signed maximum.", 2, Integer, "arith.maxsi"},
    {"minui", "The unsigned minimum.", 2, Integer, "arith.minui"},
    {"maxui", "The unsigned maximum.", 2, Integer, "arith.maxui"},
    {"andi", "Bitwise and.", 2, Integer, "arith.andi"},
    {"ori", "Bitwise or.", 2, Integer, "arith.ori"},
    {"xori", "Bitwise exclusive or.", 2, Integer, "arith.xori"},
    {"shrsi", "Shifts right, copying the sign.", 2, Integer, "arith.shrsi"},
    {"shrui", "Shifts right, filling with zeros.", 2, Integer, "arith.shrui"},
    {"rotli", "Rotates left.", 2, Integer, rotate<true>},
    {"rotri", "Rotates right.", 2, Integer, rotate<false>},
    {"ctlzi", "Counts leading zeros.", 1, Integer, "math.ctlz"},
    {"cttzi", "Counts trailing zeros.", 1, Integer, "math.cttz"},
    {"ctpopi", "Counts set bits.", 1, Integer, "math.ctpop"},
    {"addf", "a + b.", 2, AnyFloat, "arith.addf"},
    {"subf", "a - b.", 2, AnyFloat, "arith.subf"},
    {"mulf", "a * b.", 2, AnyFloat, "arith.mulf"},
    {"divf", "a / b.", 2, AnyFloat, "arith.divf"},
    {"remf", "C's `fmod`.", 2, AnyFloat, "arith.remf"},
    {"negf", "-a.", 1, AnyFloat, "arith.negf"},
    {"absf", "The magnitude.", 1, AnyFloat, "math.absf"},
    {"copysignf", "As in C.", 2, AnyFloat, "math.copysign"},
    {"fmaf", "a * b + c, rounded once.", 3, AnyFloat, "math.fma"},
    {"minnumf", "The smaller or larger; ignores a NaN.", 2, AnyFloat, "arith.minnumf"},
    {"maxnumf", "The smaller or larger; ignores a NaN.", 2, AnyFloat, "arith.maxnumf"},
    {"minimumf", "The smaller or larger; returns a NaN.", 2, AnyFloat, "arith.minimumf"},
    {"maximumf", "The smaller or larger; returns a NaN.", 2, AnyFloat, "arith.maximumf"},
    {"floorf", "As in C.", 1, AnyFloat, "math.floor"},
    {"ceilf", "As in C.", 1, AnyFloat, "math.ceil"},
    {"truncf", "Rounds towards zero.", 1, AnyFloat, "math.trunc"},
    {"roundf", "Rounds ties away from zero.", 1, AnyFloat, "math.round"},
    {"roundevenf", "Rounds ties to even.", 1, AnyFloat, "math.roundeven"},
    {"isnanf", "As in C; gives i1.", 1, AnyFloat, isNan, GivesTruth},
    {"isinff", "As in C; gives i1.", 1, AnyFloat, magnitudeAgainstInfinity<CmpFPredicate::OEQ>,
     GivesTruth},
    {"isfinitef", "As in C; gives i1.", 1, AnyFloat, magnitudeAgainstInfinity<CmpFPredicate::OLT>,
     GivesTruth},
    {"signf", "-1, 0 or 1.", 1, AnyFloat, floatSign},
    {"expf", "As in C.", 1, AnyFloat, "math.exp"},
    {"exp2f", "As in C.", 1, AnyFloat, "math.exp2"},
    {"expm1f", "As in C.", 1, AnyFloat, "math.expm1"},
    {"logf", "As in C.", 1, AnyFloat, "math.log"},
    {"log2f", "As in C.", 1, AnyFloat, "math.log2"},
    {"log10f", "As in C.", 1, AnyFloat, "math.log10"},
    {"log1pf", "As in C.", 1, AnyFloat, "math.log1p"},
    {"powf", "As in C.", 2, AnyFloat, "math.powf"},
    {"sqrtf", "As in C.", 1, AnyFloat, "math.sqrt"},
    {"rsqrtf", "1 / sqrt(a).", 1, AnyFloat, "math.rsqrt"},
    {"cbrtf", "As in C.", 1, AnyFloat, "math.cbrt"},
    {"erff", "As in C.", 1, AnyFloat, "math.erf"},
    {"erfcf", "As in C.", 1, AnyFloat, "math.erfc"},
    {"sinf", "As in C.", 1, AnyFloat, "math.sin"},
    {"cosf", "As in C.", 1, AnyFloat, "math.cos"},
    {"tanf", "As in C.", 1, AnyFloat, "math.tan"},
    {"asinf", "As in C.", 1, AnyFloat, "math.asin"},
    {"acosf", "As in C.", 1, AnyFloat, "math.acos"},
    {"atanf", "As in C.", 1, AnyFloat, "math.atan"},
    {"atan2f", "As in C.", 2, AnyFloat, "math.atan2"},
    {"sinhf", "As in C.", 1, AnyFloat, "math.sinh"},
    {"coshf", "As in C.", 1, AnyFloat, "math.cosh"},
    {"tanhf", "As in C.", 1, AnyFloat, "math.tanh"},
    {"asinhf", "As in C.", 1, AnyFloat, "math.asinh"},
    {"acoshf", "As in C.", 1, AnyFloat, "math.acosh"},
    {"atanhf", "As in C.", 1, AnyFloat, "math.atanh"},
    {"sinturnsf", "Sine or cosine, where 1 is a full circle.", 1, AnyFloat,
     special<SpecialFunction::SinTurns>},
    {"costurnsf", "Sine or cosine, where 1 is a full circle.", 1, AnyFloat,
     special<SpecialFunction::CosTurns>},
    {"logisticf", "1 / (1 + exp(-a)).", 1, AnyFloat, special<SpecialFunction::Logistic>},
    {"softplusf", "log(1 + exp(a)).", 1, AnyFloat, special<SpecialFunction::Softplus>},
    {"siluf", "a * logistic(a).", 1, AnyFloat, silu},
};

static constexpr Row indexRows[] = {
    {"add", "a + b.", 2, Address, "arith.addi"},
    {"sub", "a - b.", 2, Address, "arith.subi"},
    {"mul", "a * b.", 2, Index, "arith.muli"},
    {"madd", "a * b + c.", 3, Index, multiplyAdd},
    {"div", "The quotient, for a >= 0 and b > 0.", 2, Index, divideIndex<arith::DivUIOp>},
    {"rem", "The remainder, for a >= 0 and b > 0.", 2, Index, divideIndex<arith::RemUIOp>},
    {"min", "The signed minimum.", 2, Index, "arith.minsi"},
    {"max", "The signed maximum.", 2, Index, "arith.maxsi"},
    {"andi", "Bitwise and.", 2, Index, "arith.andi"},
    {"ori", "Bitwise or.", 2, Index, "arith.ori"},
    {"xori", "Bitwise exclusive or.", 2, Index, "arith.xori"},
    {"shli", "Shifts left.", 2, Index, "arith.shli"},
    {"shrsi", "Shifts right, copying the sign.", 2, Index, "arith.shrsi"},
    {"shrui", "Shifts right, filling with zeros.", 2, Index, "arith.shrui"},
    {"rotli", "Rotates left.", 2, Index, rotate<true>},
    {"rotri", "Rotates right.", 2, Index, rotate<false>},
    {"ctlzi", "Counts leading zeros.", 1, Index, "math.ctlz"},
    {"cttzi", "Counts trailing zeros.", 1, Index, "math.cttz"},
    {"ctpopi", "Counts set bits.", 1, Index, "math.ctpop"},
};

/// `:` type, which all of `operands` must have. The op's prefix says if it is a vector.
static LoomType parseCommonType(Parser &p, MutableArrayRef<Operand> operands, unsigned classes) {
  p.expect(":");
  LoomType type = p.type();
  if (p.op->text.starts_with("vector."))
    p.demand(type.isVector(classes), describeClasses(classes) + " vector", type);
  else
    p.demand(type.isScalar(classes), describeClasses(classes), type);
  for (Operand &operand : operands)
    p.conform(operand, type);
  return type;
}

/// Applies `build` to the operands. 8-bit floats are computed in f32 and rounded back; a
/// fused multiply-add takes f64, in which it is exact.
static Operand compute(Parser &p, ArrayRef<Operand> operands, bool givesTruth,
                       function_ref<Value(ValueRange)> build) {
  const LoomType &type = operands.front().type;
  SmallVector<Value> values = valuesOf(operands);
  bool isFloat8 = type.element->is(loom::Float8);
  if (isFloat8)
    for (Value &value : values)
      value = p.b.make<loom::Float8ExtendOp>(type.withElement("f32").lower(p.context),
                                             type.element->float8Format(), value);
  if (isFloat8 && p.op->text.ends_with(".fmaf"))
    for (Value &value : values)
      value = p.b.convertFloat(value, p.b.getF64Type());
  Value result = build(values);
  if (givesTruth)
    return {result, type.withElement("i1")};
  if (isFloat8)
    result =
        p.b.make<loom::Float8NarrowOp>(type.lower(p.context), type.element->float8Format(), result);
  return {result, type};
}

/// [`<` flags `>`]
static Flags parseFlags(Parser &p, bool isFloat, bool wraps) {
  Flags flags;
  if ((!isFloat && !wraps) || !p.accept("<"))
    return flags;
  if (isFloat)
    flags.fast = parseFastMathFlags(p);
  else
    do
      flags.overflow = flags.overflow |
                       (p.choose("flag", {"nsw", "nuw"}) == 0 ? arith::IntegerOverflowFlags::nsw
                                                              : arith::IntegerOverflowFlags::nuw);
    while (p.accept("|"));
  p.expect(">");
  return flags;
}

/// A vector comparison also writes its result: `->` mask-type.
static void parseMaskType(Parser &p, const LoomType &compared) {
  if (compared.kind != LoomType::Vector || !p.accept("->"))
    return;
  LoomType mask = p.type();
  LoomType wanted = compared.withElement("i1");
  p.require(sameType(mask, wanted), *p.op, Diag::UnsuitableType, p.op->text, wanted, mask);
}

static Value buildRow(Emitter &b, const Row &row, ValueRange x, Flags flags) {
  if (const auto *name = std::get_if<const char *>(&row.meaning))
    return buildUpstream(b, *name, x, flags);
  return std::get<Expansion>(row.meaning)(b, x, flags);
}

/// [`<` flags `>`] value,+ `:` type. Gives one result for each of `rows`.
static Operands parseRows(Parser &p, ArrayRef<const Row *> rows) {
  const Row &first = *rows.front();
  Flags flags = parseFlags(p, first.classes == AnyFloat, first.trait == Wraps);
  Operands operands = p.operands(first.arity);
  LoomType type = parseCommonType(p, operands, first.classes);
  if (p.at("to"))
    p.fail(*p.op, Diag::NotAConversion, p.op->text,
           first.name == "truncf" ? "; it rounds towards zero, and 'fptrunc' narrows a float" : "");
  if (first.trait == GivesTruth)
    parseMaskType(p, type);
  Operands results;
  for (const Row *row : rows)
    results.push_back(compute(p, operands, row->trait == GivesTruth,
                              [&](ValueRange x) { return buildRow(p.b, *row, x, flags); }));
  return results;
}

static OpSyntax quotientAndRemainder(ArrayRef<Row> rows, StringRef quotient, StringRef remainder) {
  auto find = [&](StringRef name) {
    return llvm::find_if(rows, [&](const Row &row) { return row.name == name; });
  };
  return [pair = std::array{find(quotient), find(remainder)}](Parser &p) {
    return parseRows(p, pair);
  };
}

/// [`<` flags `>`] predicate `,` value `,` value `:` type [`->` mask-type]
static OpSyntax comparison(unsigned classes) {
  return [=](Parser &p) -> Operands {
    bool isFloat = classes == AnyFloat;
    Flags flags = parseFlags(p, isFloat, false);
    const Token &predicate = p.expect(Token::Word);
    if (isFloat)
      p.choose(predicate, "comparison",
               {"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
                "une", "uno"});
    else
      p.keyword<CmpIPredicate>(predicate, "comparison");
    p.expect(",");
    Operands operands = p.operands(2);
    parseMaskType(p, parseCommonType(p, operands, classes));
    return {compute(p, operands, true, [&](ValueRange x) -> Value {
      if (isFloat)
        return p.b.make<arith::CmpFOp>(*arith::symbolizeCmpFPredicate(predicate.text), x[0], x[1],
                                       flags.fast);
      return p.b.compare(*arith::symbolizeCmpIPredicate(predicate.text), x[0], x[1]);
    })};
  };
}

/// `<` mode [`,` flags] `>`
static std::pair<StringRef, Flags> parseMode(Parser &p, ArrayRef<StringRef> modes) {
  p.expect("<");
  StringRef mode = modes[p.choose("mode", modes)];
  Flags flags{p.accept(",") ? parseFastMathFlags(p) : FastMathFlags::none};
  p.expect(">");
  return {mode, flags};
}

static Operands parseClamp(Parser &p) {
  auto [mode, flags] = parseMode(p, {"ordered", "number", "ieee"});
  Operands operands = p.operands(3);
  parseCommonType(p, operands, AnyFloat);
  return {compute(p, operands, false, [&](ValueRange x) {
    Emitter &b = p.b;
    if (mode == "ordered") {
      Value raised = b.select(b.make<arith::CmpFOp>(CmpFPredicate::OLT, x[0], x[1]), x[1], x[0]);
      return b.select(b.make<arith::CmpFOp>(CmpFPredicate::OGT, raised, x[2]), x[2], raised);
    }
    using loom::Combiner;
    bool ignoresNan = mode == "number";
    Value raised =
        b.combine(ignoresNan ? Combiner::MaxNumF : Combiner::MaximumF, x[0], x[1], flags.fast);
    return b.combine(ignoresNan ? Combiner::MinNumF : Combiner::MinimumF, raised, x[2], flags.fast);
  })};
}

static Operands parseGelu(Parser &p) {
  auto [mode, flags] = parseMode(p, {"erf", "tanh", "logistic"});
  Operands operands = p.operands(1);
  Dictionary options(p, {"scale"});
  parseCommonType(p, operands, AnyFloat);
  return {compute(p, operands, false, [&](ValueRange x) {
    if (mode == "erf")
      return special<SpecialFunction::GeluErf>(p.b, x, flags);
    if (mode == "tanh")
      return special<SpecialFunction::GeluTanh>(p.b, x, flags);
    auto scale = dyn_cast_if_present<FloatAttr>(options.attribute("scale"));
    if (!scale)
      p.fail(options.token("scale"), Diag::BadParameter, "'scale'", "a float");
    return gateByLogistic(p.b, x[0], scale.getValueAsDouble(), flags);
  })};
}

/// literal `:` type
static OpSyntax constant(unsigned classes) {
  return [=](Parser &p) -> Operands {
    const Token &token = p.peek();
    Attribute literal = p.literal();
    LoomType type = parseCommonType(p, {}, classes);
    TypedAttr value = type.element->constant(literal);
    if (!value) {
      std::optional<int64_t> given = loom::integerValue(literal);
      unsigned bits = type.element->bits;
      std::string hint;
      if (type.element->is(Integer) && given && *given > 1 && llvm::isUIntN(bits, *given))
        hint =
            "; integers are signed, so write " + std::to_string(llvm::SignExtend64(*given, bits));
      p.fail(token, Diag::BadLiteral, token.text, type.element->name, hint);
    }
    if (type.isLate())
      return {p.makeSized<loom::SplatOp>(type, p.b.make<arith::ConstantOp>(value))};
    return {{p.b.constant(type.lower(p.context), value), type}};
  };
}

static OpSyntax compileTimeIdentity(unsigned classes) {
  return [=](Parser &p) -> Operands {
    Operand value = p.operand();
    LoomType type = parseCommonType(p, value, classes);
    return {{p.b.make<loom::ConstexprOp>(value.value), type}};
  };
}

/// value `,` value `:` `index` `,` `offset` `->` `offset`
static Operands parseScale(Parser &p) {
  Operands operands = p.operands(2);
  LoomType result = p.annotationTo(operands);
  p.check(operands[0], LoomType::scalar("index"));
  p.check(operands[1], LoomType::scalar("offset"));
  p.demand(result.isScalar(loom::Offset), "an offset as its result", result);
  return {{p.b.make<arith::MulIOp>(operands[0].value, operands[1].value), result}};
}

static StringRef formOf(const Row &row) {
  static constexpr StringRef forms[] = {"%a : T", "%a, %b : T", "%a, %b, %c : T"};
  return forms[row.arity - 1];
}

void addElementwiseOps(OpTable &table) {
  table.add("index.constant", "1 : T", "A literal.", constant(Address));
  table.add("scalar.constant", "1 : T", "A literal.", constant(loom::FixedWidth));
  table.add("vector.constant", "1 : T", "A literal in every lane.", constant(loom::AnyScalar));
  table.add("vector.splatf", "1 : T", "A literal in every lane.", constant(AnyFloat));
  table.add("vector.splati", "1 : T", "A literal in every lane.", constant(Integer | Address));
  table.add("index.constexpr", "%a : T", "An error unless it is a constant.",
            compileTimeIdentity(Address));
  table.add("scalar.constexpr", "%a : T", "An error unless it is a constant.",
            compileTimeIdentity(loom::FixedWidth));
  table.addTwins("poison", ": T", "A value that must not be stored.", [](Parser &p) -> Operands {
    LoomType type = parseCommonType(p, {}, loom::AnyScalar);
    return {p.makeSized<loom::PoisonOp>(type)};
  });

  auto syntaxOf = [](const Row &row) { return [&row](Parser &p) { return parseRows(p, &row); }; };
  for (const Row &row : twinRows)
    table.addTwins(row.name, formOf(row), row.summary, syntaxOf(row));
  for (const Row &row : indexRows)
    table.add(("index." + row.name).str(), formOf(row), row.summary, syntaxOf(row));

  table.addTwins("divremsi", "%a, %b : T", "The signed quotient, then the remainder.",
                 quotientAndRemainder(twinRows, "divsi", "remsi"));
  table.addTwins("divremui", "%a, %b : T", "The unsigned quotient, then the remainder.",
                 quotientAndRemainder(twinRows, "divui", "remui"));
  table.add("index.divrem", "%a, %b : T", "`index.div`, then `index.rem`.",
            quotientAndRemainder(indexRows, "div", "rem"));
  table.add("index.scale", "%i, %bytes : index, offset -> offset", "i * bytes.", parseScale);
  table.add("index.cmp", "slt, %a, %b : T", "Compares integers.", comparison(Address));
  table.add("scalar.cmpi", "slt, %a, %b : T", "Compares integers.", comparison(Integer));
  table.add("vector.cmpi", "slt, %a, %b : T -> MASK", "Compares integers.",
            comparison(Integer | Address));
  table.addTwins("cmpf", "olt, %a, %b : T [-> MASK]",
                 "Compares floats. With a NaN, `o` is false and `u` true.", comparison(AnyFloat));
  table.addTwins("clampf", "<number> %a, %lo, %hi : T",
                 "Clamps. `ieee` and `ordered` let a NaN through.", parseClamp);
  table.addTwins("geluf", "<erf> %a : T",
                 "GELU. Also `<tanh>`, and `<logistic>` with `{scale = s}`.", parseGelu);
}

} // namespace hrx
