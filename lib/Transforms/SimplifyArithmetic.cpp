// Identities that need the facts, or that LLVM may not assume of floats.
#include "hrx/Analysis/Facts.h"
#include "hrx/Analysis/Uniformity.h"
#include "hrx/Dialect/Emitter.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

namespace hrx {
#define GEN_PASS_DEF_SIMPLIFYARITHMETIC
#include "hrx/Transforms.h.inc"

using Terms = SmallVector<Facts::Sum::Term, 4>;

static Fact factOf(const Terms &terms, int64_t constant, Type type) {
  Fact total = Fact::exactly(constant);
  for (const auto &term : terms)
    total = Fact::sum(total, Fact::product(term.fact, Fact::exactly(term.scale), type), type);
  return total;
}

static Value build(Emitter &b, const Terms &terms, int64_t constant) {
  Value total = b.i64(0);
  for (const auto &term : terms)
    total = b.add(total, b.mul(b.make<loom::BoundedOp>(term.value, term.fact.min, term.fact.max),
                               term.scale));
  return b.add(total, constant);
}

/// Splits a dividend into whole divisors, a core, and a part too small to carry the core past a
/// multiple of the divisor. Only the core is divided: unrolled copies then share it, and a core
/// that is the same for all lanes goes to the scalar unit. Null if there is nothing to split off.
static Value splitDivision(Operation *op, const Facts &facts, const Uniformity &uniformity) {
  Type type = op->getResult(0).getType();
  int64_t divisor = facts.of(op->getOperand(1)).constant().value_or(0);
  if (!type.isInteger(64) || divisor <= 1 || facts.of(op->getOperand(0)).min < 0)
    return {};
  Facts::Sum sum = facts.asSum(op->getOperand(0));
  if (sum.constant < 0 || !factOf(sum.terms, 0, type).within(0, INT64_MAX / 2))
    return {};
  int64_t wholes = sum.constant / divisor, leftover = sum.constant % divisor;

  Terms core, small;
  for (const auto &term : sum.terms)
    (uniformity.isUniform(term.value) ? core : small).push_back(term);
  auto staysWithinStep = [&] {
    Fact fact = factOf(core, 0, type);
    auto step = int64_t(std::gcd(fact.divisor, uint64_t(divisor)));
    return fact.min >= 0 && factOf(small, leftover, type).within(0, step - 1);
  };
  if (!staysWithinStep()) {
    core = sum.terms;
    small.clear();
  }
  int64_t smallConstant = staysWithinStep() ? leftover : 0;
  if (wholes == 0 && smallConstant == 0 && small.empty())
    return {};

  Emitter b(op);
  Value dividend = build(b, core, leftover - smallConstant);
  if (isa<arith::DivUIOp>(op))
    return b.add(b.createOrFold<arith::DivUIOp>(dividend, b.i64(divisor)), wholes);
  return b.add(b.createOrFold<arith::RemUIOp>(dividend, b.i64(divisor)),
               build(b, small, smallConstant));
}

static constexpr unsigned f32Precision = 24;

/// An upper bound on the significant bits of an f32. Within `f32Precision` it is a product of at
/// most two f16s and some small integers, which neither overflows nor is subnormal.
static unsigned significantBits(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::ExtFOp>(op) && getElementTypeOrSelf(op->getOperand(0)).isF16())
    return 11;
  if (isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth();
  if (isa_and_present<vector::ExtractOp, vector::BroadcastOp>(op) && depth < 4)
    return significantBits(op->getOperand(0), depth + 1);
  if (isa_and_present<arith::MulFOp>(op) && depth < 4)
    return significantBits(op->getOperand(0), depth + 1) +
           significantBits(op->getOperand(1), depth + 1);
  return f32Precision + 1;
}

/// A product that needs no rounding gives the same sum fused as apart, whatever the flags.
static Value fuseExactProduct(arith::AddFOp add) {
  if (!getElementTypeOrSelf(add.getType()).isF32())
    return {};
  for (unsigned side : {1, 0}) {
    Value term = add->getOperand(side);
    auto lane = term.getDefiningOp<vector::ExtractOp>();
    auto product = (lane ? lane.getSource() : term).getDefiningOp<arith::MulFOp>();
    if (!product || (lane && lane.hasDynamicPosition()) || significantBits(product) > f32Precision)
      continue;
    Emitter b(add);
    auto factor = [&](Value value) {
      return lane ? b.lane(value, lane.getStaticPosition()[0]) : value;
    };
    return b.make<math::FmaOp>(factor(product.getLhs()), factor(product.getRhs()),
                               add->getOperand(1 - side));
  }
  return {};
}

namespace {
struct SimplifyArithmeticPass : impl::SimplifyArithmeticBase<SimplifyArithmeticPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<loom::KernelOp>()) {
      Facts facts(kernel);
      facts.analyze(kernel.getDevice().front());
      Uniformity uniformity(kernel);
      // The analyses know only the original values, so those stay until the end.
      SmallVector<std::pair<Operation *, Value>> replacements;
      kernel.getDevice().walk([&](Operation *op) {
        Value simpler;
        if (isa<arith::DivUIOp, arith::RemUIOp>(op))
          simpler = splitDivision(op, facts, uniformity);
        else if (auto add = dyn_cast<arith::AddFOp>(op))
          simpler = fuseExactProduct(add);
        if (simpler)
          replacements.emplace_back(op, simpler);
      });
      for (auto [op, simpler] : llvm::reverse(replacements))
        replaceOp(op, simpler);
      eraseDeadOps(kernel.getDevice());
    }
  }
};
} // namespace

} // namespace hrx
