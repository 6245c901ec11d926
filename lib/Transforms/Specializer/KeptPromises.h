// Specialisation folds on the strength of promises, which would leave no trace of a false one. A
// value that rests on a promise in doubt therefore keeps the op that computes it. Its facts are
// the same, and so are the templates and trip counts that follow from them.
#pragma once

#include "hrx/Analysis/Facts.h"
#include "hrx/Analysis/Promises.h"

namespace hrx {

class KeptPromises {
public:
  enum class Doubt : uint8_t { None, Refuted, Unproven };

  KeptPromises(const Facts &facts, Doubt doubt) : facts(facts), doubt(doubt) {}

  /// Whether `op` is a false predicate, which folding would turn into a bare constant.
  bool keepsUnfolded(Operation *op) const {
    return doubt != Doubt::None && isa<loom::PredicateOp>(op) && isRefuted(op->getResult(0));
  }

  /// Learns of a new op, whose facts are known. Gives whether its results are in doubt.
  bool admit(Operation *op) {
    bool isInDoubt = raisesDoubt(op) || anyInDoubt(op->getOperands());
    for (Region &region : op->getRegions())
      isInDoubt |= !region.empty() && anyInDoubt(region.front().back().getOperands());
    if (isInDoubt)
      inDoubt.insert_range(op->getResults());
    return isInDoubt;
  }

  /// The same for host code, whose other promises are checked whether or not they are used.
  bool admitOnHost(Operation *op) {
    auto bounded = dyn_cast<loom::BoundedOp>(op);
    bool isInDoubt = (bounded && !restatesOffset(bounded) &&
                      facts.of(bounded.getValue()).min < int64_t(bounded.getMin())) ||
                     anyInDoubt(op->getOperands());
    if (isInDoubt)
      inDoubt.insert_range(op->getResults());
    return isInDoubt;
  }

  void forget() { inDoubt.clear(); }

  bool anyInDoubt(ValueRange values) const {
    return !inDoubt.empty() &&
           llvm::any_of(values, [&](Value value) { return inDoubt.contains(value); });
  }

private:
  bool isRefuted(Value condition) const {
    auto predicate = condition.getDefiningOp<loom::PredicateOp>();
    return predicate && facts.refutes(predicate.getKind(), predicate.getValues());
  }

  bool raisesDoubt(Operation *op) const {
    if (doubt == Doubt::None)
      return false;
    if (auto bounded = dyn_cast<loom::BoundedOp>(op)) {
      Fact fact = facts.of(bounded.getValue());
      auto least = int64_t(bounded.getMin());
      return (doubt == Doubt::Unproven ? fact.min : fact.max) < least;
    }
    if (auto promise = dyn_cast<loom::AssumeOp>(op); promise && doubt == Doubt::Unproven)
      return llvm::any_of(promise.getConditions(),
                          [](Value condition) { return loom::integerValue(condition) != 1; });
    return keepsUnfolded(op);
  }

  const Facts &facts;
  const Doubt doubt;
  DenseSet<Value> inDoubt;
};

} // namespace hrx
