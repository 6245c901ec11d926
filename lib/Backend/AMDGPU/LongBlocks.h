// Several of LLVM's passes take time that is quadratic, or worse, in the length of straight-line
// code. Code that is far longer than a tuned kernel's is handed to them in pieces.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// Lengths count instructions. An access counts as several, since it may depend on every other.
inline constexpr unsigned accessLength = 5;
/// Code up to this length is left exactly as it is.
inline constexpr unsigned ordinaryLength = 2048;
inline constexpr unsigned pieceLength = 384;

/// A pass that must come before the back end's pass of that name, or null.
llvm::Pass *createLengthBoundBefore(llvm::StringRef pass);

/// The one of those passes that works on machine code, which must be in SSA form.
llvm::Pass *createRegionBoundPass();

} // namespace hrx
