#include "StrideClaims.h"
#include "Views.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Dialect/Purpose.h"

namespace hrx {

/// The same value, literal or configuration key.
static bool isSameNumber(Value a, Value b) {
  auto one = a.getDefiningOp<loom::ConfigGetOp>(), other = b.getDefiningOp<loom::ConfigGetOp>();
  return a == b || (one && other && one.getKey() == other.getKey()) ||
         (loom::integerValue(a) && loom::integerValue(a) == loom::integerValue(b));
}

/// Whether two strides are plainly equal. `Place` builds each from the stride of the next axis.
static bool isSameStride(Value a, Value b, int64_t depth = 0) {
  if (depth > limits::viewRank)
    return false;
  if (isSameNumber(a, b))
    return true;
  if (auto one = a.getDefiningOp<loom::LayoutStrideOp>(),
      other = b.getDefiningOp<loom::LayoutStrideOp>();
      one && other)
    return one.getLayout() == other.getLayout() && one.getAxis() == other.getAxis() &&
           isSameStride(one.getDense(), other.getDense(), depth + 1);
  auto one = a.getDefiningOp<arith::MulIOp>(), other = b.getDefiningOp<arith::MulIOp>();
  return one && other && isSameNumber(one.getRhs(), other.getRhs()) &&
         isSameStride(one.getLhs(), other.getLhs(), depth + 1);
}

/// Whether `value` is worked out from literals and the configuration alone, in at most `steps` ops.
static bool isConfigured(Value value, int64_t &steps) {
  Operation *op = value.getDefiningOp();
  if (!op || --steps < 0)
    return false;
  bool computes = isa<arith::ArithDialect>(op->getDialect()) ||
                  isa<loom::AssumeOp, loom::BoundedOp, loom::ConstexprOp, loom::PredicateOp>(op);
  return isa<loom::ConfigGetOp>(op) ||
         (computes &&
          llvm::all_of(op->getOperands(), [&](Value input) { return isConfigured(input, steps); }));
}

namespace {
/// Strides that a view has, and those that another type claims for it.
class StrideClaims {
public:
  /// Leaves out the axes that plainly agree, and those too short to have a use for a stride.
  StrideClaims(Parser &p, const Operand &view, const Operand &claimant) : p(p), name(*view.token) {
    SmallVector<Value> origin(view.type.rank(), p.b.i64(0));
    Place actual(p, view, origin), stated(p, claimant, origin);
    for (auto [extent, stride, claim] : llvm::zip(stated.extents, actual.strides, stated.strides)) {
      std::optional<int64_t> length = loom::integerValue(extent);
      if (length.value_or(2) <= 1 || isSameStride(stride, claim))
        continue;
      isFalse |= length && loom::integerValue(stride) && loom::integerValue(claim);
      Value matters = p.b.compare(arith::CmpIPredicate::sgt, extent, 1);
      doubtful.emplace_back(stride, p.b.select(matters, claim, stride));
    }
  }

  /// Gives a zero that is spoiled if a claim is false.
  Value promise(StringRef purpose) const {
    SmallVector<Value> conditions;
    for (auto [stride, claim] : doubtful) {
      auto same = loom::PredicateOp::create(p.b, p.locate(name), loom::PredicateKind::Eq,
                                            ValueRange{stride, claim});
      same->setAttr(loom::purposeAttrName, p.b.getStringAttr(purpose));
      conditions.push_back(same);
    }
    return p.b.make<loom::AssumeOp>(p.b.getI64Type(), p.b.i64(0), conditions).getResult(0);
  }

  /// Each stride with its claim.
  SmallVector<std::pair<Value, Value>> doubtful;
  /// One of them is known to differ already.
  bool isFalse = false;

private:
  Parser &p;
  const Token &name;
};
} // namespace

Operand withoutWindow(Parser &p, const Operand &window) {
  Operand plain = window;
  plain.type.windowStrides.clear();
  StrideClaims claims(p, window, plain);
  auto require = [&](const SizeTest &test) {
    p.require(test, *window.token, Diag::EscapingWindow, window.token->name(), window.type);
  };
  require(!claims.isFalse);
  if (claims.doubtful.empty())
    return plain;
  // A stride that the configuration decides gets the same error as a literal one.
  for (auto [stride, claim] : claims.doubtful)
    if (int64_t steps = limits::nesting; isConfigured(stride, steps) && isConfigured(claim, steps))
      require({p.b, p.b.compare(arith::CmpIPredicate::eq, stride, claim)});
  // The source made no such promise, so the kernel tests what the compiler and the loader cannot.
  Value zero = claims.promise(" for the stride of a window that is passed on without a layout");
  for (auto [stride, claim] : claims.doubtful)
    p.b.make<loom::AssertOp>(p.b.compare(arith::CmpIPredicate::eq, p.b.add(stride, zero), claim));
  return plain;
}

Value promiseStrides(Parser &p, const Operand &view, const Operand &refined) {
  StrideClaims claims(p, view, refined);
  if (claims.doubtful.empty())
    return view.value;
  return p.b.make<loom::AdvanceOp>(view.value, claims.promise(" for the stride of a refined view"));
}

} // namespace hrx
