#pragma once

#include "hrx/Target/Chip.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Function.h"

namespace hrx {

inline const Chip &chipOf(const llvm::Function &function) {
  return *Chip::named(function.getFnAttribute("target-cpu").getValueAsString());
}

inline const Chip &chipOf(const llvm::MachineFunction &function) {
  return chipOf(function.getFunction());
}

} // namespace hrx
