#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace hrx {

/// The register allocator's time is the product of the live values and the blocks that they cross.
/// If more cross many blocks at once than any wave has registers for, as the lanes of a wide masked
/// access do, this puts them in private memory. Gives whether it did.
bool spillLongLives(llvm::Function &function);

} // namespace hrx
