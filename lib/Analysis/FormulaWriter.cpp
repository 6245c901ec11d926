#include "hrx/Analysis/FormulaWriter.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>

namespace hrx {

using arith::CmpFPredicate;
using loom::PredicateKind;

namespace {
enum class Reading : uint8_t { Bits, Signed, Unsigned };

/// How an op on two integers is written.
struct BinaryForm {
  StringLiteral op;
  Reading reads;
  const char *plain;
  /// For 64 bits, where the plain form may overflow or take an operand for negative.
  const char *exact = nullptr;
};
} // namespace

static constexpr BinaryForm binaryForms[] = {
    {"arith.addi", Reading::Bits, "({0} + {1})", "wrap_add({0}, {1})"},
    {"arith.subi", Reading::Bits, "({0} - {1})", "wrap_sub({0}, {1})"},
    {"arith.muli", Reading::Bits, "({0} * {1})", "wrap_mul({0}, {1})"},
    {"arith.shli", Reading::Bits, "({0} << {1})", "wrap_shl({0}, {1})"},
    {"arith.andi", Reading::Bits, "({0} & {1})"},
    {"arith.ori", Reading::Bits, "({0} | {1})"},
    {"arith.xori", Reading::Bits, "({0} ^ {1})"},
    {"arith.divsi", Reading::Signed, "({0} / {1})"},
    {"arith.remsi", Reading::Signed, "({0} % {1})"},
    {"arith.ceildivsi", Reading::Signed, "ceildiv({0}, {1})"},
    {"arith.floordivsi", Reading::Signed, "floordiv({0}, {1})"},
    {"arith.minsi", Reading::Signed, "min({0}, {1})"},
    {"arith.maxsi", Reading::Signed, "max({0}, {1})"},
    {"arith.shrsi", Reading::Signed, "({0} >> {1})"},
    {"arith.divui", Reading::Unsigned, "({0} / {1})", "udiv({0}, {1})"},
    {"arith.remui", Reading::Unsigned, "({0} % {1})", "urem({0}, {1})"},
    {"arith.ceildivui", Reading::Unsigned, "ceildiv({0}, {1})", "uceildiv({0}, {1})"},
    {"arith.minui", Reading::Unsigned, "min({0}, {1})", "umin({0}, {1})"},
    {"arith.maxui", Reading::Unsigned, "max({0}, {1})", "umax({0}, {1})"},
    {"arith.shrui", Reading::Unsigned, "({0} >> {1})", "ushr({0}, {1})"},
};

/// In the order of `arith::CmpIPredicate`. Extending by sign keeps the unsigned order too.
static constexpr const char *comparisonForms[] = {
    "({0} == {1})", "({0} != {1})",  "({0} < {1})",   "({0} <= {1})",  "({0} > {1})",
    "({0} >= {1})", "ult({0}, {1})", "ule({0}, {1})", "ult({1}, {0})", "ule({1}, {0})"};

/// In the order of `arith::CmpFPredicate`, as far as a NaN makes them false.
static constexpr const char *orderedForms[] = {"0",
                                               "(fle({0}, {1}) && fle({1}, {0}))",
                                               "flt({1}, {0})",
                                               "fle({1}, {0})",
                                               "flt({0}, {1})",
                                               "fle({0}, {1})",
                                               "(flt({0}, {1}) || flt({1}, {0}))",
                                               "(fle({0}, {0}) && fle({1}, {1}))"};

/// In the order of `loom::PredicateKind`. Every integer is finite.
static constexpr const char *predicateForms[] = {"({1} <= {0} && {0} <= {2})",
                                                 "({0} == {1})",
                                                 "({0} != {1})",
                                                 "({0} < {1})",
                                                 "({0} <= {1})",
                                                 "({0} > {1})",
                                                 "({0} >= {1})",
                                                 "({0} % {1} == 0)",
                                                 "power_of_two({0})",
                                                 "1",
                                                 "1",
                                                 "1"};

/// Only a whole formula starts with a bracket, so that bracket closes at its end.
static std::string bare(StringRef formula) {
  return (formula.starts_with("(") ? formula.drop_front().drop_back() : formula).str();
}

/// Empty if any part is.
template <typename... Parts> static std::string fill(const char *format, const Parts &...parts) {
  if ((StringRef(parts).empty() || ...))
    return "";
  return llvm::formatv(/*Validate=*/false, format, parts...);
}

static unsigned widthOf(Value value) { return value.getType().getIntOrFloatBitWidth(); }

static std::string lowBits(const std::string &formula, unsigned bits, bool isSigned) {
  if (bits == 64)
    return formula;
  return fill(isSigned ? "sext({0}, {1})" : "zext({0}, {1})", bare(formula), std::to_string(bits));
}

/// Cuts a result down to the type of `value`.
static std::string wrap(const std::string &formula, Value value) {
  return lowBits(formula, widthOf(value), widthOf(value) != 1);
}

Condition Condition::under(const std::string &guard) const {
  if (guard.empty())
    return *this;
  return {"!(" + guard + ") || (" + formula + ")", describe() + " when " + guard};
}

FormulaWriter::FormulaWriter(ValueRange arguments, ArrayAttr names, ArrayAttr types,
                             const Facts &facts)
    : facts(facts) {
  for (auto [argument, name, type] : llvm::zip(arguments, names.getAsValueRange<StringAttr>(),
                                               types.getAsValueRange<StringAttr>())) {
    if (!argument.getType().isIntOrFloat())
      continue;
    bool isIdentifier = !llvm::isDigit(name.front()) && !name.contains('-') && !name.contains('$');
    std::string formula = (isIdentifier ? "" : "%") + name.str();
    // The dialect carries an 8-bit float as an i8.
    formulas[argument] = type.starts_with("f8") ? wrap(formula, argument) : formula;
    if (type == "i64")
      fromI64.insert(argument);
  }
}

/// The values that `value` is, or that it is a plain combination of.
static SmallVector<Value, 2> termsOf(Value value) {
  auto result = dyn_cast<OpResult>(value);
  if (!result || !value.getType().isInteger(64))
    return {};
  unsigned number = result.getResultNumber();
  using Values = SmallVector<Value, 2>;
  return TypeSwitch<Operation *, Values>(result.getOwner())
      .Case<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp, arith::DivSIOp,
            arith::DivUIOp, arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
            arith::MinSIOp, arith::MaxSIOp, arith::SelectOp, loom::BoundedOp>(
          [](Operation *op) { return Values(op->getOperands()); })
      .Case([&](loom::AssumeOp assume) { return Values{assume.getValues()[number]}; })
      .Case([&](scf::IfOp branch) {
        return Values{branch.thenYield().getOperand(number), branch.elseYield().getOperand(number)};
      })
      .Default(Values());
}

void FormulaWriter::collectTerms(ValueRange values, DenseSet<Value> &terms) {
  SmallVector<Value> pending(values);
  while (!pending.empty())
    if (Value next = pending.pop_back_val(); terms.insert(next).second)
      pending.append(termsOf(next));
}

void FormulaWriter::write(Operation *op) {
  for (OpResult result : op->getResults()) {
    SmallVector<Value, 2> inputs = termsOf(result);
    unsigned number = result.getResultNumber();
    std::string formula;
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      formula = fill("({0} ? {1} : {2})", operand(branch.getCondition()),
                     operand(branch.thenYield().getOperand(number)),
                     operand(branch.elseYield().getOperand(number)));
    } else if (isa<loom::AssumeOp, loom::BoundedOp>(op)) {
      formula = operand(op->getOperand(number));
      if (Value source = extendedFrom.lookup(op->getOperand(number)))
        extendedFrom[result] = source;
    } else if (isa<arith::ExtFOp>(op)) {
      Value source = narrowest(op->getOperand(0));
      extendedFrom[result] = source;
    } else if (op->getNumResults() == 1 && result.getType().isIntOrFloat()) {
      formula = express(op);
      inputs = op->getOperands();
    }
    if (!formula.empty())
      formulas[result] = std::move(formula);
    if (result.getType().isInteger(64) &&
        llvm::any_of(inputs, [&](Value input) { return fromI64.contains(input); }))
      fromI64.insert(result);
  }
}

std::string FormulaWriter::of(Value value) const { return bare(operand(value)); }

std::string FormulaWriter::test(Value value, bool truth) const {
  return fill(truth ? "{0}" : "!{0}", operand(value));
}

Condition FormulaWriter::condition(Value value, StringRef purpose) const {
  Condition result{of(value)};
  // A comparison of integers reads well as it is.
  if (auto predicate = value.getDefiningOp<loom::PredicateOp>();
      predicate && (isa<FloatType>(predicate.getValues().front().getType()) ||
                    predicate.getKind() == PredicateKind::Range ||
                    predicate.getKind() == PredicateKind::MultipleOf))
    result.wording =
        loom::spellPredicate(predicate, [&](Value each) { return of(narrowest(each)); });
  if (!purpose.empty())
    result.wording = result.describe() + purpose.str();
  return result;
}

Location FormulaWriter::blame(Value value) const {
  while (Operation *op = value.getDefiningOp()) {
    auto cause = llvm::find_if(op->getOperands(), [&](Value input) {
      return isa<IntegerType>(input.getType()) && !formulas.contains(input);
    });
    if (cause == op->operand_end())
      break;
    value = *cause;
  }
  return value.getLoc();
}

std::string FormulaWriter::asSigned(Value value) const {
  return widthOf(value) == 1 ? fill("(-{0})", operand(value)) : operand(value);
}

std::string FormulaWriter::asUnsigned(Value value) const {
  return widthOf(value) == 1 ? operand(value) : lowBits(operand(value), widthOf(value), false);
}

std::string FormulaWriter::asDouble(Value value) const {
  value = narrowest(value);
  if (auto number = value.getDefiningOp<arith::ConstantFloatOp>())
    return std::to_string(std::bit_cast<int64_t>(number.value().convertToDouble()));
  return widthOf(value) == 64 ? operand(value)
                              : fill("{0}({1})", loom::spellType(value.getType()), of(value));
}

static bool mayOverflow(Operation *op, const Fact &a, const Fact &b) {
  if (isa<arith::ShLIOp>(op) && !b.within(0, 63))
    return true;
  for (__int128 x : {a.min, a.max})
    for (int64_t y : {b.min, b.max}) {
      __int128 exact = isa<arith::AddIOp>(op)   ? x + y
                       : isa<arith::SubIOp>(op) ? x - y
                       : isa<arith::MulIOp>(op) ? x * y
                                                : x << y;
      if (exact != int64_t(exact))
        return true;
    }
  return false;
}

/// Empty for any other op too.
std::string FormulaWriter::expressBinary(Operation *op) const {
  const BinaryForm *form = llvm::find_if(
      binaryForms, [&](const BinaryForm &each) { return each.op == op->getName().getStringRef(); });
  if (form == std::end(binaryForms))
    return "";
  Value a = op->getOperand(0), b = op->getOperand(1), result = op->getResult(0);
  if (widthOf(result) == 1 && isa<arith::AndIOp, arith::OrIOp>(op))
    return fill(isa<arith::AndIOp>(op) ? "({0} && {1})" : "({0} || {1})", operand(a), operand(b));
  if (isa<arith::MaxSIOp>(op) && widthOf(result) != 1 && facts.of(a).min >= facts.of(b).max)
    return operand(a);
  if (widthOf(result) == 64 && form->exact) {
    bool isSize = bytes.contains(result) ||
                  (counts.contains(result) && !fromI64.contains(a) && !fromI64.contains(b));
    if (form->reads == Reading::Unsigned ? facts.of(a).min < 0 || facts.of(b).min < 0
                                         : !isSize && mayOverflow(op, facts.of(a), facts.of(b)))
      return fill(form->exact, of(a), of(b));
  }
  auto read = [&](Value value) {
    return form->reads == Reading::Signed     ? asSigned(value)
           : form->reads == Reading::Unsigned ? asUnsigned(value)
                                              : operand(value);
  };
  return wrap(fill(form->plain, read(a), read(b)), result);
}

std::string FormulaWriter::compareFloats(CmpFPredicate predicate, Value a, Value b) const {
  using enum CmpFPredicate;
  // Those of the predicates from `ueq` on.
  static constexpr CmpFPredicate opposites[] = {ONE, OLE, OLT, OGE, OGT, OEQ, ORD, AlwaysFalse};
  if (predicate >= UEQ)
    return fill("!{0}", compareFloats(opposites[size_t(predicate) - size_t(UEQ)], a, b));
  return fill(orderedForms[size_t(predicate)], asDouble(a), asDouble(b));
}

std::string FormulaWriter::expressPredicate(loom::PredicateOp predicate) const {
  ValueRange x = predicate.getValues();
  PredicateKind kind = predicate.getKind();
  if (isa<IntegerType>(x[0].getType())) {
    bool mayDivideByZero =
        kind == PredicateKind::MultipleOf && loom::integerValue(x[1]).value_or(0) == 0;
    return fill(mayDivideByZero ? "(({1} ? {0} % {1} : {0}) == 0)" : predicateForms[size_t(kind)],
                operand(x[0]), operand(x[std::min<size_t>(1, x.size() - 1)]), operand(x.back()));
  }
  if (kind >= PredicateKind::NotNan) {
    Value value = narrowest(x[0]);
    APFloat infinity = APFloat::getInf(cast<FloatType>(value.getType()).getFloatSemantics());
    return fill(kind == PredicateKind::NotNan   ? "({0} <= {1})"
                : kind == PredicateKind::NotInf ? "({0} != {1})"
                                                : "({0} < {1})",
                lowBits(operand(value), widthOf(value) - 1, false),
                std::to_string(infinity.bitcastToAPInt().getZExtValue()));
  }
  using enum CmpFPredicate;
  if (kind == PredicateKind::Range)
    return fill("({0} && {1})", compareFloats(OLE, x[1], x[0]), compareFloats(OLE, x[0], x[2]));
  // From `eq` on, in the order of `loom::PredicateKind`.
  static constexpr CmpFPredicate comparisons[] = {OEQ, UNE, OLT, OLE, OGT, OGE};
  return compareFloats(comparisons[size_t(kind) - size_t(PredicateKind::Eq)], x[0], x[1]);
}

/// Only what needs no rounding.
std::string FormulaWriter::expressFloat(Operation *op) const {
  unsigned bits = widthOf(op->getResult(0));
  ValueRange x = op->getOperands();
  return TypeSwitch<Operation *, std::string>(op)
      .Case([](arith::ConstantFloatOp number) {
        return std::to_string(int64_t(number.value().bitcastToAPInt().getZExtValue()));
      })
      .Case([&](arith::BitcastOp) { return asUnsigned(x[0]); })
      .Case([&](math::AbsFOp) { return lowBits(operand(x[0]), bits - 1, false); })
      .Case([&](arith::NegFOp) {
        return fill("({0} ^ {1})", operand(x[0]),
                    std::to_string(int64_t(uint64_t(1) << (bits - 1))));
      })
      .Default(std::string());
}

std::string FormulaWriter::express(Operation *op) const {
  Value result = op->getResult(0);
  ValueRange x = op->getOperands();
  if (isa<arith::SelectOp>(op))
    return fill("({0} ? {1} : {2})", operand(x[0]), operand(x[1]), operand(x[2]));
  if (isa<FloatType>(result.getType()))
    return expressFloat(op);
  if (std::optional<int64_t> constant = loom::integerValue(result))
    return std::to_string(*constant);
  unsigned bits = widthOf(result);
  return TypeSwitch<Operation *, std::string>(op)
      .Case([&](arith::ExtSIOp) { return asSigned(x[0]); })
      .Case([&](arith::ExtUIOp) { return asUnsigned(x[0]); })
      .Case<arith::TruncIOp, arith::BitcastOp>([&](auto) { return wrap(operand(x[0]), result); })
      .Case([&](math::AbsIOp) {
        bool wraps = facts.of(x[0]).min == INT64_MIN;
        return wrap(fill(wraps ? "wrap_abs({0})" : "abs({0})", of(x[0])), result);
      })
      .Case([&](math::CtPopOp) { return fill("ctpop({0})", asUnsigned(x[0])); })
      .Case([&](math::CountLeadingZerosOp) {
        return fill(bits == 64 ? "ctlz({0})" : "(ctlz({0}) - {1})", asUnsigned(x[0]),
                    std::to_string(64 - bits));
      })
      .Case([&](math::CountTrailingZerosOp) {
        return fill(bits == 64 ? "cttz({0})" : "min(cttz({0}), {1})", of(x[0]),
                    std::to_string(bits));
      })
      .Case([&](arith::CmpIOp test) {
        return fill(comparisonForms[size_t(test.getPredicate())], asSigned(x[0]), asSigned(x[1]));
      })
      .Case([&](arith::CmpFOp test) { return compareFloats(test.getPredicate(), x[0], x[1]); })
      .Case([&](loom::PredicateOp predicate) { return expressPredicate(predicate); })
      .Default([&](Operation *) { return expressBinary(op); });
}

} // namespace hrx
