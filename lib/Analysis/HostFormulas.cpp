#include "hrx/Analysis/HostFormulas.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {

using llvm::formatv;
using loom::PredicateKind;

namespace {
/// How an op on two integers is written. A formula holds each integer sign-extended.
struct BinaryForm {
  StringLiteral op;
  const char *format;
  bool readsUnsigned = false;
};
} // namespace

static constexpr BinaryForm binaryForms[] = {
    {"arith.addi", "({0} + {1})"},
    {"arith.subi", "({0} - {1})"},
    {"arith.muli", "({0} * {1})"},
    {"arith.divsi", "({0} / {1})"},
    {"arith.divui", "({0} / {1})", true},
    {"arith.remsi", "({0} % {1})"},
    {"arith.remui", "({0} % {1})", true},
    {"arith.ceildivsi", "ceildiv({0}, {1})"},
    {"arith.ceildivui", "ceildiv({0}, {1})", true},
    {"arith.floordivsi", "floordiv({0}, {1})"},
    {"arith.minsi", "min({0}, {1})"},
    {"arith.maxsi", "max({0}, {1})"},
    {"arith.minui", "min({0}, {1})", true},
    {"arith.maxui", "max({0}, {1})", true},
    {"arith.andi", "({0} & {1})"},
    {"arith.ori", "({0} | {1})"},
    {"arith.xori", "({0} ^ {1})"},
    {"arith.shli", "({0} << {1})"},
    {"arith.shrsi", "({0} >> {1})"},
    {"arith.shrui", "({0} >> {1})", true},
};

/// In the order of `arith::CmpIPredicate`.
static constexpr const char *comparisonForms[] = {
    "({0} == {1})", "({0} != {1})",  "({0} < {1})",   "({0} <= {1})",  "({0} > {1})",
    "({0} >= {1})", "ult({0}, {1})", "ule({0}, {1})", "ult({1}, {0})", "ule({1}, {0})"};

/// In the order of `loom::PredicateKind`, as far as its predicates are about integers.
static constexpr const char *predicateForms[] = {"({1} <= {0} && {0} <= {2})",
                                                 "({0} == {1})",
                                                 "({0} != {1})",
                                                 "({0} < {1})",
                                                 "({0} <= {1})",
                                                 "({0} > {1})",
                                                 "({0} >= {1})",
                                                 "({0} % {1} == 0)",
                                                 "power_of_two({0})"};

/// Only a whole formula starts with a bracket, so that bracket closes at its end.
static std::string withoutOuterBrackets(StringRef formula) {
  return (formula.starts_with("(") ? formula.drop_front().drop_back() : formula).str();
}

/// The region argument that `value` is, or -1.
static int argumentBehind(Value value) {
  while (isa_and_present<arith::ExtSIOp, loom::BoundedOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? int(argument.getArgNumber()) : -1;
}

/// A predicate between one value and literals, as a fact of that value.
static std::optional<Fact> asLimits(loom::PredicateOp predicate) {
  SmallVector<int64_t, 2> bounds;
  for (Value bound : predicate.getValues().drop_front()) {
    std::optional<int64_t> literal = loom::integerValue(bound);
    if (!literal || *literal == INT64_MIN || (*literal == INT64_MAX && bounds.empty()))
      return std::nullopt;
    bounds.push_back(*literal);
  }
  switch (predicate.getKind()) {
  case PredicateKind::Range:
    return Fact{bounds[0], bounds[1]};
  case PredicateKind::Eq:
    return Fact{bounds[0], bounds[0]};
  case PredicateKind::Lt:
  case PredicateKind::Le:
    return Fact{.max = bounds[0] - (predicate.getKind() == PredicateKind::Lt)};
  case PredicateKind::Gt:
  case PredicateKind::Ge:
    return Fact{.min = bounds[0] + (predicate.getKind() == PredicateKind::Gt)};
  case PredicateKind::MultipleOf:
    return bounds[0] > 0 ? std::optional(Fact{.divisor = uint64_t(bounds[0])}) : std::nullopt;
  default:
    return std::nullopt;
  }
}

namespace {
class FormulaWriter {
public:
  FormulaWriter(Region &region, ArrayAttr names) {
    preconditions.limits.resize(region.getNumArguments());
    for (auto [argument, name] :
         llvm::zip(region.getArguments(), names.getAsValueRange<StringAttr>())) {
      bool isIdentifier =
          !llvm::isDigit(name.front()) && !name.contains('-') && !name.contains('$');
      if (argument.getType().isIntOrFloat())
        formulas[argument] = (isIdentifier ? "" : "%") + name.str();
    }
  }

  /// Writes the formula of each op. `guard` says when the block runs, if not always.
  LogicalResult write(iterator_range<Block::iterator> ops, const std::string &guard = "") {
    for (Operation &op : ops) {
      if (auto branch = dyn_cast<scf::IfOp>(op)) {
        if (failed(writeBranch(branch, guard)))
          return failure();
      } else if (auto requirement = dyn_cast<loom::RequireOp>(op)) {
        require(requirement.getCondition(), guard);
      } else if (auto assume = dyn_cast<loom::AssumeOp>(op)) {
        for (auto [value, promised] : llvm::zip(assume.getValues(), assume.getResults()))
          formulas[promised] = of(value);
      } else if (isa<loom::LaunchOp>(op)) {
        guards[&op] = guard;
      } else if (op.getNumResults() == 1) {
        formulas[op.getResult(0)] = express(&op);
      }
      for (Value result : op.getResults())
        if (int64_t(of(result).size()) > limits::formulaLength)
          return report(op.getLoc(), Diag::LimitExceeded, "the length of this launch formula",
                        limits::formulaLength);
    }
    return success();
  }

  /// Empty if no formula can express the value.
  std::string of(Value value) const { return formulas.lookup(value); }

  Preconditions preconditions;
  DenseMap<Value, std::string> formulas;
  DenseMap<Operation *, std::string> guards;

private:
  LogicalResult writeBranch(scf::IfOp branch, const std::string &guard) {
    std::string condition = of(branch.getCondition());
    if (condition.empty() && branch->getParentOfType<loom::ProgramOp>())
      return report(branch.getLoc(), Diag::NotBuiltYet, ProgramFormulas::lackingFeature);
    if (condition.empty())
      return report(branch.getLoc(), Diag::NotInLaunchRegion);
    std::string outer = guard.empty() ? "" : guard + " && ";
    if (failed(write(*branch.thenBlock(), outer + condition)) ||
        (branch.elseBlock() && failed(write(*branch.elseBlock(), outer + "!" + condition))))
      return failure();
    for (OpResult result : branch.getResults())
      formulas[result] =
          fill("({0} ? {1} : {2})",
               {branch.getCondition(), branch.thenYield().getOperand(result.getResultNumber()),
                branch.elseYield().getOperand(result.getResultNumber())});
    return success();
  }

  /// A condition on floats has no formula, and stays a promise.
  void require(Value condition, const std::string &guard) {
    auto predicate = condition.getDefiningOp<loom::PredicateOp>();
    std::string formula = of(condition);
    if (formula.empty() || formula == "1")
      return;
    if (predicate && guard.empty()) {
      int argument = argumentBehind(predicate.getValues().front());
      std::optional<Fact> limits = asLimits(predicate);
      if (argument >= 0 && limits) {
        Fact &all = preconditions.limits[argument];
        if (all.divisor == 1 || limits->divisor == 1) {
          all = {std::max(all.min, limits->min), std::min(all.max, limits->max),
                 all.divisor * limits->divisor};
          return;
        }
      }
    }
    preconditions.formulas.push_back(guard.empty() ? withoutOuterBrackets(formula)
                                                   : "!(" + guard + ") || " + formula);
  }

  std::string fill(const char *format, ValueRange values, bool asUnsigned = false) const {
    std::array<std::string, 3> parts;
    for (auto [part, value] : llvm::zip(parts, values)) {
      part = of(value);
      if (part.empty())
        return "";
      unsigned bits = value.getType().getIntOrFloatBitWidth();
      if (asUnsigned && bits != 1 && bits != 64)
        part = formatv("zext({0}, {1})", withoutOuterBrackets(part), bits);
    }
    return formatv(/*Validate=*/false, format, parts[0], parts[1], parts[2]);
  }

  static std::string wrap(const std::string &formula, Type type) {
    unsigned bits = type.getIntOrFloatBitWidth();
    if (formula.empty() || bits == 64)
      return formula;
    return formatv("{0}({1}, {2})", bits == 1 ? "zext" : "sext", withoutOuterBrackets(formula),
                   bits);
  }

  std::string express(Operation *op) const {
    Value result = op->getResult(0);
    ValueRange x = op->getOperands();
    // A float can only be passed on.
    if (auto number = dyn_cast<arith::ConstantFloatOp>(op))
      return std::to_string(int64_t(number.value().bitcastToAPInt().getZExtValue()));
    if (!isa<arith::SelectOp>(op) && (!isa<IntegerType>(result.getType()) ||
                                      llvm::any_of(x.getTypes(), llvm::IsaPred<FloatType>)))
      return "";
    if (std::optional<int64_t> constant = loom::integerValue(result))
      return std::to_string(*constant);
    for (const BinaryForm &form : binaryForms)
      if (form.op == op->getName().getStringRef())
        return wrap(fill(form.format, x, form.readsUnsigned), result.getType());
    return TypeSwitch<Operation *, std::string>(op)
        .Case([&](loom::BoundedOp) { return of(x[0]); })
        .Case(
            [&](arith::ExtSIOp) { return fill(x[0].getType().isInteger(1) ? "(-{0})" : "{0}", x); })
        .Case([&](arith::ExtUIOp) { return fill("{0}", x, true); })
        .Case([&](arith::TruncIOp) { return wrap(of(x[0]), result.getType()); })
        .Case([&](math::AbsIOp) { return wrap(fill("abs({0})", x), result.getType()); })
        .Case([&](arith::SelectOp) { return fill("({0} ? {1} : {2})", x); })
        .Case([&](arith::CmpIOp test) {
          return fill(comparisonForms[size_t(test.getPredicate())], x);
        })
        .Case([&](loom::PredicateOp predicate) {
          auto kind = size_t(predicate.getKind());
          return kind < std::size(predicateForms) ? fill(predicateForms[kind], x) : "";
        })
        .Default(std::string());
  }
};
} // namespace

/// The op to blame for a value that has no formula.
static Location firstInexpressible(Value value, const DenseMap<Value, std::string> &formulas) {
  while (Operation *op = value.getDefiningOp()) {
    auto cause = llvm::find_if(op->getOperands(), [&](Value operand) {
      return isa<IntegerType>(operand.getType()) && formulas.lookup(operand).empty();
    });
    if (cause == op->operand_end())
      break;
    value = *cause;
  }
  return value.getLoc();
}

FailureOr<HostFormulas> deriveHostFormulas(loom::KernelOp kernel) {
  Block &launch = kernel.getLaunch().front();
  FormulaWriter host(kernel.getLaunch(), kernel.getWorkloadNames());
  if (failed(host.write(launch)))
    return failure();
  HostFormulas formulas{.workload = host.preconditions};
  for (auto [formula, count] :
       llvm::zip(formulas.workgroups, launch.getTerminator()->getOperands())) {
    formula = withoutOuterBrackets(host.of(count));
    if (formula.empty())
      return report(firstInexpressible(count, host.formulas), Diag::NotInLaunchRegion);
  }

  // The `where` clause is all that the host checks of the body, and it comes first.
  Block &body = kernel.getDevice().front();
  Block::iterator end = body.begin();
  for (auto requirement : body.getOps<loom::RequireOp>())
    end = std::next(requirement->getIterator());
  FormulaWriter device(kernel.getDevice(), kernel.getArgNames());
  if (failed(device.write({body.begin(), end})))
    return failure();
  formulas.arguments = device.preconditions;
  return formulas;
}

std::string ProgramFormulas::of(Value value) const {
  return withoutOuterBrackets(values.lookup(value));
}

Location ProgramFormulas::blame(Value value) const { return firstInexpressible(value, values); }

FailureOr<ProgramFormulas> deriveProgramFormulas(loom::ProgramOp program) {
  FormulaWriter writer(program.getBody(), program.getArgNames());
  if (failed(writer.write(program.getBody().front())))
    return failure();
  return ProgramFormulas{writer.preconditions, std::move(writer.formulas),
                         std::move(writer.guards)};
}

} // namespace hrx
