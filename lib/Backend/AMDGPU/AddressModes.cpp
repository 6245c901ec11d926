// Instruction selection sees one block at a time. An address that was hoisted out of that block,
// or whose constant is too large for the instruction, would cost a 64-bit addition in every lane.
#include "AddressModes.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Pass.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/Local.h"

namespace hrx {

using namespace llvm;

namespace {
/// base + zext(offset) * scale + constant
struct Address {
  Value *base;
  Value *offset;
  uint64_t scale;
  int64_t constant;
  bool isInOneBlock;
};

class AddressModes : public FunctionPass {
public:
  static inline char id = 0;
  AddressModes() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Restate global addresses"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<ScalarEvolutionWrapperPass>();
    usage.addRequired<TargetTransformInfoWrapperPass>();
    usage.addRequired<UniformityInfoWrapperPass>();
    usage.setPreservesCFG();
  }

  bool runOnFunction(Function &function) override {
    SmallVector<std::pair<Instruction *, Address>> accesses;
    for (Instruction &access : instructions(function))
      if (std::optional<Address> address = takeApart(access))
        accesses.emplace_back(&access, *address);
    SmallVector<WeakTrackingVH> replaced;
    for (auto [access, address] : accesses)
      if (Value *pointer = restate(*access, address)) {
        Use &operand = access->getOperandUse(isa<StoreInst>(access) ? 1 : 0);
        replaced.emplace_back(operand.get());
        operand.set(pointer);
      }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
    return !replaced.empty();
  }

private:
  std::optional<Address> takeApart(Instruction &access) {
    Value *pointer = getLoadStorePointerOperand(&access);
    if (!pointer || pointer->getType()->getPointerAddressSpace() != AMDGPUAS::GLOBAL_ADDRESS)
      return std::nullopt;
    const DataLayout &layout = access.getDataLayout();
    APInt constant(64, 0);
    auto *step = dyn_cast<GetElementPtrInst>(
        pointer->stripAndAccumulateConstantOffsets(layout, constant, /*AllowNonInbounds=*/true));
    SmallMapVector<Value *, APInt, 4> variables;
    if (!step || !step->collectOffset(layout, 64, variables, constant) || variables.size() != 1)
      return std::nullopt;
    auto *widened = dyn_cast<ZExtInst>(variables.front().first);
    Value *base = step->getPointerOperand();
    const UniformityInfo &uniformity = getAnalysis<UniformityInfoWrapperPass>().getUniformityInfo();
    if (!widened || !widened->getSrcTy()->isIntegerTy(32) || uniformity.isDivergent(base) ||
        uniformity.isUniform(widened))
      return std::nullopt;
    base = base->stripAndAccumulateConstantOffsets(layout, constant, /*AllowNonInbounds=*/true);
    if (!constant.isSignedIntN(32) || !variables.front().second.isIntN(16) ||
        base->getType() != pointer->getType())
      return std::nullopt;
    return Address{base, widened->getOperand(0), variables.front().second.getZExtValue(),
                   constant.getSExtValue(), widened->getParent() == access.getParent()};
  }

  /// The part of a constant that the instruction cannot hold. Neighbouring accesses share it.
  int64_t excessOf(Instruction &access, int64_t constant) {
    const TargetTransformInfo &target =
        getAnalysis<TargetTransformInfoWrapperPass>().getTTI(*access.getFunction());
    auto fits = [&](int64_t immediate) {
      return target.isLegalAddressingMode(getLoadStoreType(&access), nullptr, immediate,
                                          /*HasBaseReg=*/true, 0, AMDGPUAS::GLOBAL_ADDRESS);
    };
    if (fits(constant))
      return 0;
    for (int64_t window = int64_t(1) << 24; window > 1; window /= 2)
      if (int64_t excess = (constant + window / 2) & -window;
          fits(constant - excess) && fits(window / 2 - 1))
        return excess;
    return constant;
  }

  /// Null if the address is fine as it is, or cannot be bettered.
  Value *restate(Instruction &access, const Address &address) {
    ScalarEvolution &evolution = getAnalysis<ScalarEvolutionWrapperPass>().getSE();
    int64_t excess = excessOf(access, address.constant);
    if (excess != 0 || address.scale != 1) {
      ConstantRange range = evolution.getUnsignedRange(evolution.getSCEV(address.offset));
      if (int64_t(range.getUnsignedMin().getZExtValue() * address.scale) + excess < 0 ||
          int64_t(range.getUnsignedMax().getZExtValue() * address.scale) + excess > UINT32_MAX)
        return nullptr;
    } else if (address.isInOneBlock) {
      return nullptr;
    }
    IRBuilder<> b(&access);
    Value *offset = b.CreateAdd(b.CreateMul(address.offset, b.getInt32(address.scale)),
                                b.getInt32(uint32_t(excess)));
    Value *pointer = b.CreatePtrAdd(address.base, b.CreateZExt(offset, b.getInt64Ty()));
    return b.CreatePtrAdd(pointer, b.getInt64(address.constant - excess));
  }
};
} // namespace

Pass *createAddressModesPass() { return new AddressModes(); }

} // namespace hrx
