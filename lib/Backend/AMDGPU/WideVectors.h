#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace hrx {

/// The registers that the result fills, or the value that is stored.
unsigned wordsOf(const llvm::Instruction &instruction);

/// If a vector takes over half of the registers, rewrites the function lane by lane, in an order
/// that keeps few lanes live. Gives whether it did.
bool splitWideVectors(llvm::Function &function);

} // namespace hrx
