// Remedies for faults with loads and traps.
#include "Remedies.h"
#include "Rewriting.h"

#include "llvm/Support/AMDGPUAddrSpace.h"

namespace hrx {

using namespace llvm;

/// LLVM rounds an aligned load of an odd number of narrow lanes up. In LDS, that reads what nothing
/// wrote or another wave is writing, and the simulator rightly reports both.
void loadExactly(Instruction &instruction) {
  auto *load = dyn_cast<LoadInst>(&instruction);
  auto *type = dyn_cast<FixedVectorType>(instruction.getType());
  if (!load || !type || load->getPointerAddressSpace() != AMDGPUAS::LOCAL_ADDRESS ||
      isPowerOf2_32(type->getNumElements()) ||
      !is_contained({8U, 16U}, type->getScalarSizeInBits()))
    return;
  IRBuilder<> b(load);
  Value *result = PoisonValue::get(type);
  for (unsigned first = 0; first < type->getNumElements();) {
    unsigned lanes = bit_floor(type->getNumElements() - first);
    unsigned bytes = first * type->getScalarSizeInBits() / 8;
    Value *part = b.CreateAlignedLoad(FixedVectorType::get(type->getElementType(), lanes),
                                      b.CreatePtrAdd(load->getPointerOperand(), b.getInt32(bytes)),
                                      commonAlignment(load->getAlign(), bytes), load->isVolatile());
    for (unsigned lane : seq(lanes))
      result = b.CreateInsertElement(result, b.CreateExtractElement(part, lane), first++);
  }
  replace(*load, result);
}

/// When LLVM expands a gfx11 trap that ends its block, it skips the blocks that follow and leaves
/// their pseudo-instructions in the code. A return after the trap avoids that path.
void returnAfterTrap(Instruction &instruction) {
  Instruction *previous = instruction.getPrevNode();
  if (isa<UnreachableInst>(instruction) && previous && isCallOf(*previous, Intrinsic::trap) &&
      instruction.getFunction()->getReturnType()->isVoidTy()) {
    IRBuilder<>(&instruction).CreateRetVoid();
    instruction.eraseFromParent();
  }
}

} // namespace hrx
