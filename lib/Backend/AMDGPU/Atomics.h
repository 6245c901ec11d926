#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// A pass that must come before the back end's pass of that name, or null. Together they expand
/// atomics of less than a word, and keep float additions from being regrouped.
llvm::Pass *createAtomicsPassBefore(llvm::StringRef pass);

} // namespace hrx
