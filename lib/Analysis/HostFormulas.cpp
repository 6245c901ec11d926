#include "hrx/Analysis/HostFormulas.h"

#include "hrx/Analysis/CertainUses.h"
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Dialect/Purpose.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

namespace hrx {

using loom::PredicateKind;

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

/// The tests of the branches around an op.
static std::string guardAround(Operation *op, const FormulaWriter &writer) {
  SmallVector<std::string> tests;
  for (; auto branch = dyn_cast<scf::IfOp>(op->getParentOp()); op = branch)
    tests.push_back(writer.test(branch.getCondition(), op->getBlock() == branch.thenBlock()));
  return llvm::join(llvm::reverse(tests), " && ");
}

namespace {
/// Code that the host runs: a launch region, a `where` clause or a program.
class HostCode {
public:
  HostCode(Region &region, ArrayAttr names, ArrayAttr types, Facts &facts)
      : writer(std::make_unique<FormulaWriter>(region.getArguments(), names, types, facts)),
        body(region.front()), types(types), facts(facts) {
    preconditions.limits.resize(region.getNumArguments());
  }

  LogicalResult writeAll() {
    std::vector<Promise> domains = statePromises(body);
    facts.analyze(body, [&](Operation *op) { write(op); });
    std::erase_if(domains, [&](const Promise &domain) {
      return facts.of(domain.condition).constant() == 1 || writer->of(domain.condition).empty();
    });
    if (isValid && !domains.empty())
      requireWhereUsed(domains);
    return success(isValid);
  }

  LogicalResult writeUpTo(Block::iterator end) {
    for (Operation &op : llvm::make_range(body.begin(), end)) {
      facts.infer(&op);
      write(&op);
    }
    return success(isValid);
  }

  /// Only the first error counts.
  void refuse(Location location) {
    if (!std::exchange(isValid, false))
      return;
    if (isa<loom::ProgramOp>(body.getParentOp()))
      report(location, Diag::NotBuiltYet, ProgramFormulas::lackingFeature);
    else
      report(location, Diag::NotInLaunchRegion);
  }

  std::unique_ptr<FormulaWriter> writer;
  Preconditions preconditions;

private:
  void write(Operation *op) {
    if (!isValid)
      return;
    writer->write(op);
    for (Value result : op->getResults())
      count(op->getLoc(), writer->operand(result).size());
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && writer->of(branch.getCondition()).empty())
      refuse(branch.getLoc());
    else if (isa<loom::RequireOp, loom::AssertOp>(op))
      require(op);
  }

  void count(Location location, size_t characters) {
    total += int64_t(characters);
    bool isLong = int64_t(characters) > limits::formulaLength;
    if ((isLong || total > limits::allFormulasLength) && std::exchange(isValid, false))
      report(location, Diag::LimitExceeded,
             isLong ? "the length of this launch formula" : "the length of all formulas together",
             isLong ? limits::formulaLength : limits::allFormulasLength);
  }

  StringRef typeOf(BlockArgument argument) const {
    return cast<StringAttr>(types[argument.getArgNumber()]);
  }

  /// The integer argument that `value` equals, or null.
  BlockArgument argumentBehind(Value value) const {
    while (isa_and_present<arith::ExtSIOp, loom::BoundedOp>(value.getDefiningOp())) {
      value = value.getDefiningOp()->getOperand(0);
      if (value.getType().isInteger(1))
        return {};
    }
    auto argument = dyn_cast<BlockArgument>(value);
    return argument && !typeOf(argument).starts_with("f8") ? argument : BlockArgument();
  }

  bool addToLimits(loom::PredicateOp predicate) {
    BlockArgument argument = argumentBehind(predicate.getValues().front());
    std::optional<Fact> limits = asLimits(predicate);
    if (!argument || !limits)
      return false;
    Fact &all = preconditions.limits[argument.getArgNumber()];
    if (all.divisor != 1 && limits->divisor != 1)
      return false;
    all = {std::max(all.min, limits->min), std::min(all.max, limits->max),
           all.divisor * limits->divisor};
    return true;
  }

  void add(Location location, Condition condition) {
    if (!written.insert(condition.formula).second)
      return;
    total += int64_t(condition.formula.size());
    count(location, 0);
    preconditions.conditions.push_back(std::move(condition));
  }

  /// The code relies on each of these, so one that the host cannot test is an error.
  void require(Operation *op) {
    Value value = op->getOperand(0);
    auto predicate = value.getDefiningOp<loom::PredicateOp>();
    StringRef purpose = predicate ? loom::purposeOf(predicate) : "";
    Condition condition = writer->condition(value, purpose);
    if (condition.formula == "1")
      return;
    if (auto loop = op->getParentOfType<LoopLikeOpInterface>())
      return refuse(loop.getLoc());
    if (condition.formula.empty())
      return refuse(writer->blame(value));
    if (op->getBlock() != &body || !predicate || !purpose.empty() || !addToLimits(predicate))
      add(op->getLoc(), condition.under(guardAround(op, *writer)));
  }

  /// Unlike an `assume`, an op's domain asks nothing where its result is not used.
  void requireWhereUsed(ArrayRef<Promise> domains) {
    auto knows = [&](Value value) { return writer->operand(value).empty() ? Value() : value; };
    CertainUses uses(body, {knows, [](scf::ForOp) { return Value(); }});
    for (const Promise &domain : domains) {
      Condition condition = writer->condition(domain.condition, domain.purpose);
      for (const CertainUses::Guard &guard : uses.guardsOfUse(domain)) {
        auto tests = llvm::map_to_vector(guard, [&](CertainUses::Test test) {
          return writer->test(test.condition, test.truth);
        });
        if (isValid && !written.contains(condition.formula))
          add(domain.location, condition.under(llvm::join(tests, " && ")));
      }
    }
  }

  Block &body;
  ArrayAttr types;
  Facts &facts;
  llvm::StringSet<> written;
  int64_t total = 0;
  bool isValid = true;
};
} // namespace

FailureOr<HostFormulas> deriveHostFormulas(loom::KernelOp kernel) {
  Facts facts(kernel);
  // Testing the promises adds ops, so it is done in a copy of the launch region.
  OwningOpRef<loom::KernelOp> copy = kernel.cloneWithoutRegions();
  IRMapping values;
  kernel.getLaunch().cloneInto(&copy->getLaunch(), values);
  HostCode host(copy->getLaunch(), kernel.getWorkloadNames(), kernel.getWorkloadTypes(), facts);
  ValueRange counts = copy->getLaunch().front().getTerminator()->getOperands().take_front(3);
  host.writer->treatAsCounts(counts);
  if (failed(host.writeAll()))
    return failure();
  HostFormulas formulas{.workload = host.preconditions};
  for (auto [formula, count] : llvm::zip(formulas.workgroups, counts)) {
    formula = host.writer->of(count);
    if (formula.empty())
      return host.refuse(host.writer->blame(count)), failure();
  }

  // The `where` clause comes first in the body. BodyConditions.h covers the rest.
  Block &body = kernel.getDevice().front();
  Block::iterator end = body.begin();
  for (auto requirement : body.getOps<loom::RequireOp>())
    end = std::next(requirement->getIterator());
  HostCode device(kernel.getDevice(), kernel.getArgNames(), kernel.getArgTypes(), facts);
  if (failed(device.writeUpTo(end)))
    return failure();
  formulas.arguments = device.preconditions;
  return formulas;
}

std::string ProgramFormulas::guardOf(Operation *launch) const {
  return guardAround(launch, *writer);
}

FailureOr<ProgramFormulas> deriveProgramFormulas(loom::ProgramOp program, ValueRange bytes,
                                                 Facts &facts) {
  HostCode code(program.getBody(), program.getArgNames(), program.getArgTypes(), facts);
  code.writer->treatAsBytes(bytes);
  program.walk([&](loom::LaunchOp launch) {
    code.writer->treatAsCounts(launch.getWorkload());
    code.writer->treatAsCounts(launch.getWorkgroups());
  });
  if (failed(code.writeAll()))
    return failure();
  return ProgramFormulas{std::move(code.preconditions), std::move(code.writer)};
}

} // namespace hrx
