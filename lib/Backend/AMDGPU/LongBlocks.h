// Several of LLVM's passes take time that is quadratic, or worse, in the length of straight-line
// code. Code that is far longer than a tuned kernel's is handed to them in pieces.
#pragma once

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// Lengths count instructions. An access counts as several, since it may depend on every other.
inline constexpr unsigned accessLength = 5;
/// Code up to this length is left exactly as it is.
inline constexpr unsigned ordinaryLength = 2048;
inline constexpr unsigned pieceLength = 384;

/// Splits wide vectors, and keeps some later passes away from very long functions.
llvm::Pass *createLongFunctionsPass();

/// Bounds what the vectoriser and instruction selection see at once.
llvm::Pass *createSplitBlocksPass();

/// Works on machine code, which must be in SSA form.
llvm::Pass *createRegionBoundPass();

} // namespace hrx
