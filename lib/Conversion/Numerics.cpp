// Dot products and run-time predicates, and the pass that also lowers maths and 8-bit floats.
#include "Numerics.h"
#include "LaneByLane.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERNUMERICS
#include "hrx/Conversions.h.inc"

using loom::PredicateKind;

static Value lowerDot(Emitter &b, InstructionSet &instructions, loom::FloatDotOp op) {
  if (Value dot = instructions.floatDot(op))
    return dot;
  Value sum = op.getSum();
  for (auto [lhs, rhs] : llvm::zip(b.lanes(op.getLhs()), b.lanes(op.getRhs())))
    sum = b.make<math::FmaOp>(b.convertFloat(lhs, op.getType()), b.convertFloat(rhs, op.getType()),
                              sum);
  return sum;
}

static Value lowerPredicate(Emitter &b, loom::PredicateOp op) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  bool isFloat = isa<FloatType>(op.getValues()[0].getType());
  auto x = llvm::map_to_vector(op.getValues(), [&](Value value) {
    return isFloat ? b.convertFloat(value, b.getF64Type())
                   : b.resize(value, 64, !value.getType().isInteger(1));
  });
  auto test = [&](I integers, F floats, Value left, Value right) -> Value {
    return isFloat ? b.make<arith::CmpFOp>(floats, left, right) : b.compare(integers, left, right);
  };
  auto magnitudeIs = [&](F relation) -> Value {
    if (!isFloat)
      return truthValue(b, true);
    return b.make<arith::CmpFOp>(relation, b.make<math::AbsFOp>(x[0]),
                                 b.floating(x[0].getType(), INFINITY));
  };
  switch (op.getKind()) {
  case PredicateKind::Range:
    return b.make<arith::AndIOp>(test(I::sle, F::OLE, x[1], x[0]),
                                 test(I::sle, F::OLE, x[0], x[2]));
  case PredicateKind::Eq:
    return test(I::eq, F::OEQ, x[0], x[1]);
  case PredicateKind::Ne:
    return test(I::ne, F::UNE, x[0], x[1]);
  case PredicateKind::Lt:
    return test(I::slt, F::OLT, x[0], x[1]);
  case PredicateKind::Le:
    return test(I::sle, F::OLE, x[0], x[1]);
  case PredicateKind::Gt:
    return test(I::sgt, F::OGT, x[0], x[1]);
  case PredicateKind::Ge:
    return test(I::sge, F::OGE, x[0], x[1]);
  case PredicateKind::MultipleOf: {
    Value isZero = b.compare(I::eq, x[1], 0);
    Value divisor = b.select(isZero, b.i64(1), b.make<math::AbsIOp>(x[1]));
    Value remainder = b.make<arith::RemUIOp>(b.make<math::AbsIOp>(x[0]), divisor);
    return b.compare(I::eq, b.select(isZero, x[0], remainder), 0);
  }
  case PredicateKind::PowerOfTwo:
    return b.make<arith::AndIOp>(b.compare(I::sgt, x[0], 0),
                                 b.compare(I::eq, b.make<math::CtPopOp>(x[0]), 1));
  case PredicateKind::NotNan:
    return magnitudeIs(F::ORD);
  case PredicateKind::NotInf:
    return magnitudeIs(F::UNE);
  case PredicateKind::Finite:
    return magnitudeIs(F::OLT);
  }
  llvm_unreachable("unknown predicate");
}

namespace {
struct LowerNumericsPass : KernelPass<impl::LowerNumericsBase<LowerNumericsPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    if (failed(lowerSchemas(kernel)))
      return failure();
    LaneByLane lanes(kernel);
    Emitter b(kernel);
    std::unique_ptr<InstructionSet> instructions = createInstructions(kernel, chip, b);
    kernel.getDevice().walk([&](Operation *op) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      Value result =
          TypeSwitch<Operation *, Value>(op)
              .Case<loom::Float8ExtendOp, loom::Float8NarrowOp>(
                  [&](auto conversion) { return lowerFloat8(b, conversion); })
              .Case([&](loom::IntegerDotOp dot) { return instructions->integerDot(dot); })
              .Case([&](loom::FloatDotOp dot) { return lowerDot(b, *instructions, dot); })
              .Case([&](loom::PredicateOp predicate) { return lowerPredicate(b, predicate); })
              .Case([&](loom::PoisonOp poison) {
                return b.make<arith::ConstantOp>(b.getZeroAttr(poison.getType()));
              })
              .Default([&](Operation *) { return lowerMaths(b, *instructions, op, lanes); });
      if (result)
        replaceOp(op, result);
    });
    return success();
  }
};
} // namespace

} // namespace hrx
