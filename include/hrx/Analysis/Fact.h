// What is known of one value.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

struct Fact {
  /// Signed, both included; 0 and 1 for an i1.
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  /// Divides the value; 0 only for the value 0. For a buffer, its alignment.
  uint64_t divisor = 1;
  bool powerOfTwo = false;
  bool notNan = false;
  bool notInf = false;
  /// For a buffer, divides its distance from the argument or allocation that it lies in.
  uint64_t offsetDivisor = 1;

  static Fact exactly(int64_t value);
  /// Nothing but the limits of `type`.
  static Fact any(Type type);

  bool operator==(const Fact &) const = default;
  std::optional<int64_t> constant() const { return min == max ? std::optional(min) : std::nullopt; }
  bool within(int64_t low, int64_t high) const { return low <= min && max <= high; }
  bool fitsSigned32() const { return within(INT32_MIN, INT32_MAX); }
  bool fitsUnsigned32() const { return within(0, UINT32_MAX); }

  /// Holds of a value of which this fact or the other holds.
  Fact either(const Fact &other) const;
  /// Holds of a value of which both hold. Facts that contradict each other leave this one as it
  /// is: they belong to a branch that is never taken or to a promise that is never used.
  Fact both(const Fact &other) const;

  /// Arithmetic that wraps at the width of `type`.
  static Fact sum(const Fact &a, const Fact &b, Type type);
  static Fact difference(const Fact &a, const Fact &b, Type type);
  static Fact product(const Fact &a, const Fact &b, Type type);
};

/// The fact of the integer result of an `arith` or `math` op, from those of its operands.
Fact inferArithmetic(Operation *op, ArrayRef<Fact> operands);

} // namespace hrx
