#pragma once

namespace llvm {
class Pass;
} // namespace llvm

namespace hrx {

/// A pass to run just before instruction selection. It restates each global address as
/// uniform base + 32-bit offset + small constant, in the block of its access.
llvm::Pass *createAddressModesPass();

} // namespace hrx
