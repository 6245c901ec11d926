// Indices are 64 bits wide, and the chips' integer units 32.
//
// Each 64-bit op whose low half can be had from its operands' low halves gets a 32-bit twin.
// Where the facts show that the result fits, the twin replaces it; unused twins are dropped.
#include "hrx/Analysis/Facts.h"
#include "hrx/Dialect/Emitter.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {
#define GEN_PASS_DEF_NARROWINTEGERS
#include "hrx/Transforms.h.inc"

using arith::CmpIPredicate;

static bool isWide(Value value) { return value.getType().isInteger(64); }
static bool fits32(const Fact &fact) { return fact.fitsUnsigned32() || fact.fitsSigned32(); }

static bool allUnsigned(ArrayRef<Fact> facts) {
  return llvm::all_of(facts, std::mem_fn(&Fact::fitsUnsigned32));
}
static bool allSigned(ArrayRef<Fact> facts) {
  return llvm::all_of(facts, std::mem_fn(&Fact::fitsSigned32));
}

static CmpIPredicate toUnsigned(CmpIPredicate predicate) {
  constexpr unsigned signedToUnsigned = unsigned(CmpIPredicate::ult) - unsigned(CmpIPredicate::slt);
  bool isSigned = predicate >= CmpIPredicate::slt && predicate <= CmpIPredicate::sge;
  return CmpIPredicate(unsigned(predicate) + (isSigned ? signedToUnsigned : 0));
}

/// 2^32 / divisor, rounded up.
static int64_t reciprocal(int64_t divisor) { return llvm::divideCeil(int64_t(1) << 32, divisor); }

/// Whether the error of that rounding stays below one for every dividend. LLVM, which knows less of
/// the range, needs a shift as well, or goes to 16-bit arithmetic and back.
static bool hasExactReciprocal(const Fact &dividend, const Fact &divisor) {
  if (!dividend.fitsUnsigned32() || !divisor.constant() || !divisor.within(3, INT32_MAX) ||
      divisor.powerOfTwo)
    return false;
  int64_t excess = reciprocal(divisor.min) * divisor.min - (int64_t(1) << 32);
  return dividend.max * excess < int64_t(1) << 32;
}

static Value divideByReciprocal(Emitter &b, Value dividend, int64_t divisor, bool givesRemainder) {
  Value quotient =
      b.resize(b.shiftRight(b.mul(b.resize(dividend, 64), reciprocal(divisor)), 32), 32);
  return givesRemainder ? b.add(b.mul(quotient, -divisor), dividend) : quotient;
}

namespace {
class Narrower {
public:
  explicit Narrower(loom::KernelOp kernel) : body(kernel.getDevice()), facts(kernel) {}

  void run() {
    SmallVector<Operation *> structured;
    facts.analyze(body.front(), [&](Operation *op) {
      if (op->getNumRegions() != 0)
        structured.push_back(op);
      for (Value operand : op->getOperands())
        operandFacts[op].push_back(facts.of(operand));
      for (Value result : op->getResults())
        resultFacts[result] = facts.of(result);
      for (Region &region : op->getRegions())
        for (Value argument : region.empty() ? ValueRange() : ValueRange(region.getArguments()))
          resultFacts[argument] = facts.of(argument);
    });
    for (Operation *op : structured)
      narrowMerges(op);
    SmallVector<Operation *> ops;
    body.walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      narrow(op);
    for (auto requirement : llvm::make_early_inc_range(body.getOps<loom::RequireOp>()))
      requirement.erase();
    eraseDeadOps(body);
  }

private:
  /// Makes 32 bits of values that flow from `sources` into `targets`.
  void retype(ArrayRef<OpOperand *> sources, ArrayRef<Value> targets, const Fact &fact) {
    for (OpOperand *source : sources)
      source->set(Emitter(source->getOwner()).resize(source->get(), 32));
    for (Value target : targets) {
      Emitter b(target.getLoc(), target.getContext());
      b.setInsertionPointAfterValue(target);
      target.setType(b.getI32Type());
      Value wide = b.resize(target, 64, fact.min < 0);
      target.replaceAllUsesExcept(wide, wide.getDefiningOp());
    }
  }

  void retypeIfFits(ArrayRef<OpOperand *> sources, ArrayRef<Value> targets) {
    Fact fact = resultFacts[targets.front()].either(resultFacts[targets.back()]);
    if (isWide(targets.front()) && fits32(fact))
      retype(sources, targets, fact);
  }

  void narrowMerges(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      for (OpResult result : branch.getResults())
        retypeIfFits({&branch.thenYield()->getOpOperand(result.getResultNumber()),
                      &branch.elseYield()->getOpOperand(result.getResultNumber())},
                     result);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      for (auto [first, next, argument] :
           llvm::zip(loop.getInitsMutable(), loop.getYieldOp()->getOpOperands(),
                     loop.getBeforeArguments()))
        retypeIfFits({&first, &next}, argument);
      for (auto [passed, argument, result] : llvm::zip(loop.getConditionOp().getArgsMutable(),
                                                       loop.getAfterArguments(), loop.getResults()))
        retypeIfFits(&passed, {argument, result});
    } else {
      narrowFor(cast<scf::ForOp>(op));
    }
  }

  void narrowFor(scf::ForOp loop) {
    for (auto [first, next, argument, result] :
         llvm::zip(loop.getInitArgsMutable(), loop.getBody()->getTerminator()->getOpOperands(),
                   loop.getRegionIterArgs(), loop.getResults()))
      retypeIfFits({&first, &next}, {argument, result});

    ArrayRef<Fact> bounds = ArrayRef<Fact>(operandFacts[loop]).take_front(3);
    Value counter = loop.getInductionVar();
    Fact inside = resultFacts[counter];
    Fact stepped = Fact::sum(inside, bounds[2], counter.getType());
    MutableArrayRef<OpOperand> operands = loop->getOpOperands();
    if (!isWide(counter) || !(allSigned({bounds[0], bounds[1], bounds[2], stepped}) ||
                              allUnsigned({bounds[0], bounds[1], bounds[2], stepped})))
      return;
    loop.setUnsignedCmp(allUnsigned({bounds[0], bounds[1], bounds[2], stepped}));
    retype({&operands[0], &operands[1], &operands[2]}, counter, inside);
  }

  Value low(Emitter &b, Value value) {
    if (Value twin = twins.lookup(value))
      return twin;
    if (std::optional<int64_t> constant = loom::integerValue(value))
      return b.i32(*constant);
    Operation *op = value.getDefiningOp();
    if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
      return b.resize(op->getOperand(0), 32, isa<arith::ExtSIOp>(op));
    return b.resize(value, 32);
  }

  /// Null if the op has no twin.
  Value buildTwin(Emitter &b, Operation *op, ArrayRef<Fact> x) {
    auto lows = [&] {
      return llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
        return isWide(operand) ? low(b, operand) : operand;
      });
    };
    auto same = [&](bool isExact) -> Value {
      if (!isExact)
        return {};
      return b.OpBuilder::create(b.getLoc(), op->getName().getIdentifier(), lows(), b.getI32Type())
          ->getResult(0);
    };
    auto flagged = [&]<typename Op>(Op) -> Value {
      using Flags = arith::IntegerOverflowFlags;
      std::array all{x[0], x[1], resultFacts[op->getResult(0)]};
      auto operands = lows();
      return b.make<Op>(operands[0], operands[1],
                        (allUnsigned(all) ? Flags::nuw : Flags::none) |
                            (allSigned(all) ? Flags::nsw : Flags::none));
    };
    return TypeSwitch<Operation *, Value>(op)
        .Case<arith::AddIOp, arith::SubIOp, arith::MulIOp>(flagged)
        .Case([&](arith::ShLIOp shift) { return x[1].within(0, 31) ? flagged(shift) : Value(); })
        .Case<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(
            [&](auto) { return same(true); })
        .Case<arith::DivUIOp, arith::RemUIOp>([&](auto) {
          if (!hasExactReciprocal(x[0], x[1]))
            return same(allUnsigned(x));
          return divideByReciprocal(b, lows()[0], x[1].min, isa<arith::RemUIOp>(op));
        })
        .Case<arith::MinUIOp, arith::MaxUIOp>([&](auto) { return same(allUnsigned(x)); })
        .Case<arith::DivSIOp, arith::RemSIOp, arith::MinSIOp, arith::MaxSIOp>(
            [&](auto) { return same(allSigned(x) && x[0].min > INT32_MIN); })
        .Case([&](arith::ShRUIOp) { return same(x[0].fitsUnsigned32() && x[1].within(0, 31)); })
        .Case([&](arith::ShRSIOp) { return same(x[0].fitsSigned32() && x[1].within(0, 31)); })
        .Default(Value());
  }

  /// Replaces a result that fits, and otherwise keeps its twin for those who need no more.
  void adopt(Emitter &b, Value result, Value twin) {
    if (Fact fact = resultFacts[result]; fits32(fact))
      result.replaceAllUsesWith(b.resize(twin, 64, fact.min < 0));
    else
      twins[result] = twin;
  }

  void narrow(Operation *op) {
    Emitter b(op);
    if (isa<loom::AssumeOp, loom::BoundedOp>(op)) {
      for (auto [value, result] : llvm::zip(op->getOperands(), op->getResults()))
        if (isWide(value) && fits32(resultFacts[result]))
          adopt(b, result, low(b, value));
        else
          result.replaceAllUsesWith(value);
    } else if (auto cut = dyn_cast<arith::TruncIOp>(op); cut && isWide(cut.getIn())) {
      cut.replaceAllUsesWith(b.resize(low(b, cut.getIn()), cut.getType().getIntOrFloatBitWidth()));
    } else if (auto test = dyn_cast<arith::CmpIOp>(op); test && isWide(test.getLhs())) {
      ArrayRef<Fact> x = operandFacts[op];
      if (allUnsigned(x) || allSigned(x))
        test.replaceAllUsesWith(
            b.compare(allUnsigned(x) ? toUnsigned(test.getPredicate()) : test.getPredicate(),
                      low(b, test.getLhs()), low(b, test.getRhs())));
    } else if (op->getNumResults() == 1 && isWide(op->getResult(0)) && operandFacts.contains(op)) {
      if (Value twin = buildTwin(b, op, operandFacts[op]))
        adopt(b, op->getResult(0), twin);
    }
  }

  Region &body;
  Facts facts;
  /// As they are where each op stands, which may be inside a branch that says more of them.
  DenseMap<Operation *, SmallVector<Fact, 0>> operandFacts;
  DenseMap<Value, Fact> resultFacts;
  DenseMap<Value, Value> twins;
};

struct NarrowIntegersPass : impl::NarrowIntegersBase<NarrowIntegersPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<loom::KernelOp>())
      Narrower(kernel).run();
  }
};
} // namespace

} // namespace hrx
