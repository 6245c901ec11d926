#pragma once

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// Runs before LLVM's optimiser of atomics. It expands those of less than a word, and disguises
/// float additions so that they are not regrouped.
llvm::Pass *createPrepareAtomicsPass();

/// Runs after that optimiser, and removes the disguise.
llvm::Pass *createRevealAtomicsPass();

} // namespace hrx
