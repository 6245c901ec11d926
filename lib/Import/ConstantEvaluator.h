// Works out a value while parsing, for `vector<[%n]xf32>`: an MLIR vector's size is part of its
// type.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

class ConstantEvaluator {
public:
  /// Takes the values of the module's bindings and of its `config.def`s.
  void readConfiguration(ModuleOp module);

  /// A number or an encoding; null if the key has no value of the type asked for.
  Attribute configured(loom::ConfigGetOp get) const;

  std::optional<int64_t> evaluate(Value value) const;

private:
  llvm::StringMap<Attribute> literals;
};

} // namespace hrx
