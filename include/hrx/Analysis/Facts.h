// The one analysis of values, behind template selection, unrolling, narrowing and alignment.
#pragma once

#include "hrx/Analysis/Fact.h"

namespace hrx {

/// Facts are found in program order. Each op's come from what is known of its operands where
/// it stands, so they take in the conditions of the branches around it.
class Facts {
public:
  explicit Facts(loom::KernelOp kernel) : kernel(kernel) {}

  Fact of(Value value) const;
  Fact ofQuery(loom::QueryKind kind, unsigned axis) const;

  /// Analyses a finished block, calling `visit` on each op once its facts are known.
  void analyze(Block &block, function_ref<void(Operation *)> visit = {});

  /// For those who build a block: learns of one op, after any regions that it has.
  void infer(Operation *op);
  /// Learns of a loop's counter, and forgets what the other arguments of `block` once were.
  void enter(Block &block);

  /// While it lives, `condition` is taken to be `truth`.
  class Branch {
  public:
    Branch(Facts &facts, Value condition, bool truth);
    explicit Branch(Facts &facts);
    Branch(const Branch &) = delete;
    ~Branch();

  private:
    Facts &facts;
    size_t savedCount;
    size_t orderCount;
  };

  /// Whether the predicate is sure to hold. docs/templates.md gives the rules.
  bool proves(loom::PredicateKind kind, ValueRange operands) const;
  /// Whether the predicate is sure to be false.
  bool refutes(loom::PredicateKind kind, ValueRange operands) const;
  /// The range of `upper - lower`, in which terms that both share cancel.
  Fact distance(Value lower, Value upper) const;
  /// The least and the most times that a loop over these bounds runs; `step` is positive.
  Fact tripCount(Value lower, Value upper, int64_t step) const;

  /// An index as a constant plus multiples of other values.
  struct Sum {
    struct Term {
      Value value;
      int64_t scale;
      /// Of `value`, with what the promises between it and the sum add.
      Fact fact;
    };
    SmallVector<Term, 4> terms;
    int64_t constant = 0;
  };
  Sum asSum(Value value) const;

private:
  /// lower + gap <= upper
  struct Order {
    Value lower;
    Value upper;
    int64_t gap;
  };
  struct LinearForm;

  void inferAssume(loom::AssumeOp assume);
  std::optional<bool> decide(loom::PredicateKind kind, ValueRange operands) const;
  void analyzeLoop(Operation *loop, function_ref<void(Operation *)> visit);
  SmallVector<Fact> analyzeIteration(Operation *loop, ArrayRef<Fact> carried,
                                     function_ref<void(Operation *)> visit);

  // Refinement (Conditions.cpp)
  void refine(Value value, const Fact &fact);
  void takeCondition(Value condition, bool truth);
  void takeComparison(arith::CmpIPredicate predicate, Value a, Value b);
  void takePredicate(loom::PredicateOp predicate);
  void takeOrder(Order order);
  void expand(Value value, int64_t scale, LinearForm &form) const;

  mutable loom::KernelOp kernel;
  DenseMap<Value, Fact> known;
  /// What the operands of each terminator were where it stands.
  DenseMap<Operation *, SmallVector<Fact, 0>> exits;
  /// Orders that belong to the result of an assume, or to a loop's counter.
  DenseMap<Value, SmallVector<Order, 0>> promisedOrders;
  /// What the open branches have overwritten, and the orders that they add.
  SmallVector<std::pair<Value, Fact>> saved;
  SmallVector<Order> branchOrders;
  unsigned openFixpoints = 0;
};

} // namespace hrx
