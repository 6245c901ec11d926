// A partial evaluator. It copies each kernel in program order, folding as it goes, so a call or
// a loop is expanded with all that is known at that point, and a dead branch is never looked at.
#pragma once

#include "../Configuration.h"
#include "../Expand/Expand.h"
#include "../Templates.h"
#include "KeptPromises.h"
#include "SizeFolder.h"

#include "hrx/Dialect/Diagnostics.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

namespace hrx {

using Values = SmallVector<Value>;

/// What the kernels that are specialised together share.
struct Tally {
  /// Keys already reported.
  llvm::StringSet<> missingConfig;
  int64_t ops = 0;
  bool isPastLimit = false;
};

class Specializer {
public:
  Specializer(loom::KernelOp kernel, const Callees &callees, const Configuration &config,
              Tally &tally, KeptPromises::Doubt doubt)
      : kernel(kernel), callees(callees), config(config), tally(tally), facts(kernel),
        kept(facts, doubt), b(kernel.getLoc(), kernel.getContext()) {}

  LogicalResult run();
  LogicalResult runOnProgram(loom::ProgramOp program);

private:
  /// Whatever follows from a missing value is not worth a message of its own.
  template <typename... Args> LogicalResult fail(Diag diagnostic, const Args &...args) {
    return lacksValues ? failure() : report(b.getLoc(), diagnostic, args...);
  }

  Value mapped(Value value) const { return mapping->lookupOrDefault(value); }
  Values mapped(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return mapped(value); });
  }

  // Blocks.cpp
  LogicalResult specialize(Region &region);
  LogicalResult recordLaunchShape();
  void moveTo(Operation *op);
  FailureOr<Values> splice(Block &source, ValueRange arguments);
  LogicalResult copyEach(iterator_range<Block::iterator> ops);
  FailureOr<Values> copyBuilt(Operation *op, function_ref<Value(Emitter &)> build);
  LogicalResult copyInto(Block &source, Block &target, ValueRange incoming = {});

  // Counting.cpp
  LogicalResult count(int64_t ops);
  LogicalResult count(Operation *op);

  // Ops.cpp
  FailureOr<Values> copy(Operation *op);
  FailureOr<Values> copyExpanded(Operation *op, const Expansion &expansion);
  FailureOr<Values> copyConfigured(loom::ConfigGetOp get);
  FailureOr<Values> passOver(Operation *op);
  Value pooled(Attribute value);
  Value pooled(int64_t value);
  Values copyPlain(Operation *op);
  bool isFoldable(Operation *op) const;
  Values simplify(Operation *op);
  Values expand(math::RsqrtOp op);
  Values copyAssume(loom::AssumeOp assume);
  bool isStatedByWhereClause(loom::AssumeOp assume) const;
  FailureOr<Values> strideOf(Value layout, loom::LayoutStrideOp stride);
  FailureOr<Values> copyAlloca(loom::AllocaOp alloca);

  // ControlFlow.cpp
  LogicalResult carryLayouts(Operation *op);
  FailureOr<Values> copyWithRegions(Operation *op);
  void noteDecision(ValueRange operands);
  FailureOr<Values> copyIf(scf::IfOp branch);
  FailureOr<Values> unroll(scf::ForOp loop, int64_t trips, int64_t step);
  FailureOr<Values> unrollUnlessWrapped(scf::ForOp loop, int64_t trips, int64_t step);
  FailureOr<Values> copyFor(scf::ForOp loop);
  /// For a `loom.call` or a `loom.apply`.
  template <typename Op> FailureOr<Values> inlineCall(Op call);
  FailureOr<Values> checkSignature(loom::SignatureSizesOp op);

  // LateSizes.cpp
  Operation *cloneWithSizes(Emitter &aside, Operation *op);
  FailureOr<Values> copyLate(Operation *op);
  FailureOr<Values> copySize(loom::SizeOp op);
  FailureOr<Values> checkDemand(loom::DemandOp demand);

  loom::KernelOp kernel;
  const Callees &callees;
  const Configuration &config;
  Tally &tally;
  Facts facts;
  KeptPromises kept;
  SizeFolder sizeFolder;
  Emitter b;

  Block *entry = nullptr;
  DenseMap<Attribute, Value> constants;
  /// From the values of the body being copied to their copies.
  IRMapping *mapping = nullptr;
  /// The call being inlined; null in the kernel's own code.
  LocationAttr caller;
  loom::SignatureType callSignature;
  SmallVector<loom::FuncOp> callStack;
  int64_t depth = 0;
  int64_t visited = 0;
  int64_t scaffolding = 0;
  int64_t passedOver = 0;
  bool isHostCode = false;
  bool isProgram = false;
  /// An error has been given for a config value, a global or a callee.
  bool lacksValues = false;
};

} // namespace hrx
