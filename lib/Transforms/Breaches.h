// The sanitizer's code for failed checks: how they are combined, kept and reported.
#pragma once

#include "hrx/Dialect/Emitter.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

namespace hrx {

/// A check, as each work-item has computed it.
struct Breach {
  Value hasFailed;
  /// The site's id, then the values for its message; each an i64.
  std::array<Value, 4> words;
};

/// Earlier causes stand first.
using Breaches = SmallVector<const Breach *, 2>;

class BreachBuilder {
public:
  BreachBuilder(loom::KernelOp kernel, Emitter &b) : kernel(kernel), b(b) {}

  /// A check at the builder's location. `message` has a field for each of `values`.
  const Breach *unless(Value holds, StringRef message, ValueRange values = {});
  /// Counts only where `condition` holds too.
  const Breach *onlyIf(Value condition, const Breach *breach);
  /// The first that failed.
  const Breach *firstOf(const Breaches &breaches);
  Value anyFailed(const Breaches &breaches);
  /// Passes each of a breach's values, as an i64, through `move`.
  const Breach *transport(const Breach *breach, function_ref<Value(Value)> move);

  /// Private memory carries a breach round a loop or out of a branch. LLVM makes registers of it.
  Value reserveSlot();
  void store(Value slot, const Breaches &breaches);
  const Breach *load(Value slot);

  /// For code that runs only where one of `breaches` has failed, or a report exists already.
  void report(const Breaches &breaches);

  /// Leaves the table of sites on the kernel, for the manifest.
  void finish();

private:
  Value siteId(StringRef message);
  std::array<Value, 4> wordsOfFirst(const Breaches &breaches);
  Value at(Value base, int64_t bytes) { return b.make<loom::AdvanceOp>(base, b.i64(bytes)); }

  loom::KernelOp kernel;
  Emitter &b;
  std::deque<Breach> all;
  llvm::MapVector<uint64_t, Attribute> sites;
  bool hasReports = false;
};

} // namespace hrx
