// Works out a value while parsing, for `vector<[%n]xf32>`: an MLIR vector's size is part of its
// type.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

class ConstantEvaluator {
public:
  explicit ConstantEvaluator(ModuleOp module) : module(module) {}

  struct Outcome {
    std::optional<int64_t> value;
    /// Where there is no value, a `loom.config.get` that it waits for, if any.
    Operation *unboundConfig = nullptr;
  };
  Outcome evaluate(Value value) const;

private:
  Attribute configured(loom::ConfigGetOp get) const;

  mutable ModuleOp module;
};

} // namespace hrx
