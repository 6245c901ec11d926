// Ways round faults in LLVM 22's AMDGPU back end. Each has a test in test/Execution/Reduced.
#pragma once

namespace llvm {
class Pass;
class StringRef;
} // namespace llvm

namespace hrx {

/// What must run ahead of the back end's pass of that name, or null.
llvm::Pass *createWorkaroundBefore(llvm::StringRef pass);

} // namespace hrx
