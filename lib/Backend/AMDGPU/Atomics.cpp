#include "Atomics.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Pass.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

namespace hrx {

using namespace llvm;

/// Loops on the word around a byte or a half until it has stored `update` of the old bits, which it
/// gives. LLVM's own loop starts by loading all of that word. This one loads only the element, so
/// the simulator can tell an atomic at the end of a buffer from one that is past it.
template <typename Atomic>
static Value *updateWithinWord(IRBuilder<> &b, Atomic &atomic, Type *element,
                               AtomicOrdering ordering, function_ref<Value *(Value *)> update) {
  const Align word(4);
  Value *address = atomic.getPointerOperand();
  Type *offset = atomic.getDataLayout().getIndexType(address->getType());
  Value *wordAddress = b.CreateIntrinsic(Intrinsic::ptrmask, {address->getType(), offset},
                                         {address, ConstantInt::getSigned(offset, -4)});
  Value *shift = b.CreateShl(b.CreateAnd(b.CreatePtrToInt(address, b.getInt32Ty()), 3), 3);
  auto inPlace = [&](Value *bits) {
    return b.CreateShl(b.CreateZExt(bits, b.getInt32Ty()), shift);
  };
  Value *neighbours = b.CreateNot(inPlace(Constant::getAllOnesValue(element)));
  LoadInst *first = b.CreateAlignedLoad(element, address, atomic.getAlign());
  first->setAtomic(AtomicOrdering::Monotonic, atomic.getSyncScopeID());
  Value *guess = inPlace(first);

  BasicBlock *before = atomic.getParent(), *after = before->splitBasicBlock(&atomic);
  BasicBlock *loop = BasicBlock::Create(b.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, loop);
  b.SetInsertPoint(loop);
  PHINode *expected = b.CreatePHI(b.getInt32Ty(), 2);
  Value *old = b.CreateTrunc(b.CreateLShr(expected, shift), element);
  Value *updated = inPlace(update(old));
  Value *outcome = b.CreateAtomicCmpXchg(
      wordAddress, expected, b.CreateOr(b.CreateAnd(expected, neighbours), updated), word, ordering,
      AtomicOrdering::Monotonic, atomic.getSyncScopeID());
  expected->addIncoming(guess, before);
  expected->addIncoming(b.CreateExtractValue(outcome, 0), loop);
  b.CreateCondBr(b.CreateExtractValue(outcome, 1), after, loop);
  b.SetInsertPoint(&atomic);
  return old;
}

static Value *expand(IRBuilder<> &b, AtomicRMWInst &atomic, Type *bits) {
  Value *old = updateWithinWord(b, atomic, bits, atomic.getOrdering(), [&](Value *seen) {
    return b.CreateBitCast(buildAtomicRMWValue(atomic.getOperation(), b,
                                               b.CreateBitCast(seen, atomic.getType()),
                                               atomic.getValOperand()),
                           bits);
  });
  return b.CreateBitCast(old, atomic.getType());
}

static Value *expand(IRBuilder<> &b, AtomicCmpXchgInst &atomic, Type *bits) {
  auto matches = [&](Value *seen) { return b.CreateICmpEQ(seen, atomic.getCompareOperand()); };
  Value *old = updateWithinWord(b, atomic, bits, atomic.getMergedOrdering(), [&](Value *seen) {
    return b.CreateSelect(matches(seen), atomic.getNewValOperand(), seen);
  });
  Value *withOld = b.CreateInsertValue(PoisonValue::get(atomic.getType()), old, 0);
  return b.CreateInsertValue(withOld, matches(old), 1);
}

template <typename Atomic> static void expandIfNarrow(Atomic &atomic, Type *element) {
  unsigned bits = element->getPrimitiveSizeInBits();
  if (bits >= 32 || atomic.getPointerAddressSpace() == AMDGPUAS::PRIVATE_ADDRESS)
    return;
  IRBuilder<> b(&atomic);
  atomic.replaceAllUsesWith(expand(b, atomic, b.getIntNTy(bits)));
  atomic.eraseFromParent();
}

/// LLVM's optimiser adds up a wave's operands and makes one atomic of them, which rounds as no
/// order of the work-items would. It can be switched off only for integers too, so while it runs,
/// float additions pass for an operation that it leaves alone.
static constexpr StringLiteral disguisedMark = "loom.addf";

static void prepareForOptimiser(Instruction &instruction) {
  if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return expandIfNarrow(*exchange, exchange->getNewValOperand()->getType());
  auto *update = dyn_cast<AtomicRMWInst>(&instruction);
  if (!update)
    return;
  if (update->getOperation() != AtomicRMWInst::FAdd || update->getType()->is16bitFPTy())
    return expandIfNarrow(*update, update->getType());
  update->setOperation(AtomicRMWInst::FMaximum);
  update->setMetadata(disguisedMark, MDNode::get(update->getContext(), {}));
}

static void removeDisguise(Instruction &instruction) {
  if (instruction.getMetadata(disguisedMark))
    cast<AtomicRMWInst>(instruction).setOperation(AtomicRMWInst::FAdd);
}

namespace {
class AtomicsPass : public FunctionPass {
public:
  using Action = void (*)(Instruction &);
  static inline char id = 0;
  explicit AtomicsPass(Action action) : FunctionPass(id), action(action) {}

  StringRef getPassName() const override { return "Prepare atomics"; }

  bool runOnFunction(Function &function) override {
    SmallVector<Instruction *> atomics;
    for (Instruction &instruction : instructions(function))
      if (instruction.isAtomic())
        atomics.push_back(&instruction);
    // From the last, so that splitting a block moves little.
    for (Instruction *atomic : reverse(atomics))
      action(*atomic);
    return !atomics.empty();
  }

private:
  Action action;
};
} // namespace

Pass *createPrepareAtomicsPass() { return new AtomicsPass(prepareForOptimiser); }

Pass *createRevealAtomicsPass() { return new AtomicsPass(removeDisguise); }

} // namespace hrx
