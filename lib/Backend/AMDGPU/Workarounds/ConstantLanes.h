#pragma once

#include "llvm/ADT/DenseSet.h"

namespace llvm {
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace hrx {

/// Instruction selection splits vectors, and then finds constants that the optimiser did not, such
/// as a lane of a vector that is built from a literal and a variable. A remedy for a fault that
/// needs a constant has to cover those too.
class ConstantLanes {
public:
  explicit ConstantLanes(llvm::Function &function);

  /// Whether it is a constant, or one of its lanes may turn out to be.
  bool mayHaveOne(const llvm::Value *value) const;

private:
  bool mayGetOne(llvm::Instruction &instruction) const;

  llvm::DenseSet<const llvm::Value *> partlyConstant;
};

} // namespace hrx
