// Which values are the same in every lane of a wave, and which ops all its lanes reach.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

/// Errs towards divergence, as it does for every value made after the analysis ran.
class Uniformity {
public:
  explicit Uniformity(loom::KernelOp kernel);

  bool isUniform(Value value) const { return uniform.contains(value); }
  /// Whether every lane of a wave is active wherever one of them runs `op`.
  bool runsOnWholeWaves(Operation *op) const;

private:
  void analyze(Block &block);
  bool givesUniformResults(Operation *op) const;
  bool allUniform(ValueRange values) const;

  mutable loom::KernelOp kernel;
  DenseSet<Value> uniform;
};

} // namespace hrx
