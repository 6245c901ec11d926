// The one analysis of values, behind template selection, unrolling, narrowing and alignment.
#pragma once

#include "hrx/Analysis/Fact.h"

namespace hrx {

/// Facts are found in program order. Each op's come from what is known of its operands where
/// it stands, so they take in the conditions of the branches around it. They are kept by address,
/// so they are void once an op that they know of is erased.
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
    size_t denialCount;
  };

  /// Whether the predicate is sure to hold. docs/reference/templates.md gives the rules.
  bool proves(loom::PredicateKind kind, ValueRange operands) const;
  /// Whether the predicate is sure to be false.
  bool refutes(loom::PredicateKind kind, ValueRange operands) const;
  /// Whether the conditions of the open branches contradict each other.
  bool isUnreachable() const;
  /// The least that `upper - lower` can be without wrapping, held to the limits of 64 bits.
  int64_t leastDistance(Value lower, Value upper) const;
  /// The least and the most times that a loop over these bounds runs; `step` is positive.
  Fact tripCount(Value lower, Value upper, int64_t step) const;

  /// A value as a constant plus multiples of other values, in arithmetic that wraps at 64 bits.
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
  /// `upper - lower` in that arithmetic, if all else cancels.
  std::optional<int64_t> wrappedDistance(Value lower, Value upper) const;

private:
  /// lower + gap <= upper
  struct Order {
    Value lower;
    Value upper;
    int64_t gap;
  };
  /// A predicate of two values that is false.
  struct Denial {
    loom::PredicateKind kind;
    Value first;
    Value second;
  };
  struct LinearForm;
  struct Span;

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
  void takeRemainderTest(arith::RemUIOp remainder, bool isZero);
  bool isDenied(loom::PredicateKind kind, Value first, Value second) const;

  // Differences (Distances.cpp)
  void expand(Value value, int64_t scale, LinearForm &form) const;
  bool mayWrap(Operation *op, const Fact &result) const;
  Span span(Value lower, Value upper) const;

  mutable loom::KernelOp kernel;
  DenseMap<Value, Fact> known;
  /// What the operands of each terminator were where it stands.
  DenseMap<Operation *, SmallVector<Fact, 0>> exits;
  /// Orders that belong to the result of an assume, or to a loop's counter.
  DenseMap<Value, SmallVector<Order, 0>> promisedOrders;
  /// What the open branches have overwritten, and the orders that they add.
  SmallVector<std::pair<Value, Fact>> saved;
  SmallVector<Order> branchOrders;
  SmallVector<Denial> branchDenials;
  unsigned openFixpoints = 0;
};

/// The operand that a promise passes on as `value`, or null.
Value passedOn(Value value);

} // namespace hrx
