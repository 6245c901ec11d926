#include "LongBlocks.h"

#include "LongLives.h"
#include "WideVectors.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Pass.h"

namespace hrx {

using namespace llvm;

static unsigned lengthOf(const Instruction &instruction) {
  if (isa<GetElementPtrInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst, BitCastInst,
          PHINode>(instruction))
    return 0;
  unsigned words = wordsOf(instruction);
  return instruction.mayReadOrWriteMemory() ? accessLength * divideCeil(words, 4) : words;
}

static unsigned lengthOfBlock(const BasicBlock &block) {
  return sum_of(map_range(block, lengthOf));
}

static bool isLong(const BasicBlock &block) { return lengthOfBlock(block) > ordinaryLength; }

/// Optional passes that would take quadratic time in `function`, and that splitting does not help:
/// they look across blocks, or gather the pieces again. They are named as on llc's command line.
static SmallVector<StringRef> passesToSkip(const Function &function) {
  constexpr unsigned mostLength = 4 * ordinaryLength, mostBlocks = 1024;
  SmallVector<StringRef> passes;
  if (any_of(function, [](const BasicBlock &block) { return lengthOfBlock(block) > mostLength; }))
    passes.append({"slsr", "codegenprepare", "sink"});
  if (function.size() > mostBlocks)
    passes.append({"gvn", "si-optimize-exec-masking"});
  return passes;
}

namespace {
class LongFunctions : public FunctionPass, OptPassGate {
public:
  static inline char id = 0;
  LongFunctions() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Find long blocks"; }

  bool doInitialization(Module &module) override {
    usual = &module.getContext().getOptPassGate();
    module.getContext().setOptPassGate(*this);
    return false;
  }

  bool doFinalization(Module &module) override {
    module.getContext().setOptPassGate(*usual);
    return false;
  }

  bool runOnFunction(Function &function) override {
    bool changed = splitWideVectors(function);
    skipped[("function (" + function.getName() + ")").str()] = passesToSkip(function);
    return changed;
  }

private:
  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef pass, StringRef description) const override {
    return !is_contained(skipped.lookup(description), pass);
  }

  OptPassGate *usual = nullptr;
  /// By LLVM's description of each function.
  StringMap<SmallVector<StringRef>> skipped;
};

/// No later pass brings values back from memory, so this is also the place to spill them.
class SplitBlocks : public FunctionPass {
public:
  static inline char id = 0;
  SplitBlocks() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Split long blocks"; }

  bool runOnFunction(Function &function) override {
    bool spilled = spillLongLives(function);
    SmallVector<Instruction *> starts;
    for (BasicBlock &block : make_filter_range(function, isLong)) {
      unsigned length = 0;
      for (Instruction &instruction : block) {
        // An allocation outside the first block would be a dynamic one.
        if (isa<AllocaInst>(instruction) && block.isEntryBlock()) {
          starts.clear();
          length = 0;
        } else if (length >= pieceLength) {
          starts.push_back(&instruction);
          length = 0;
        }
        length += lengthOf(instruction);
      }
    }
    for (Instruction *start : reverse(starts))
      start->getParent()->splitBasicBlock(start);
    return spilled || !starts.empty();
  }
};
} // namespace

Pass *createLongFunctionsPass() { return new LongFunctions; }

Pass *createSplitBlocksPass() { return new SplitBlocks; }

} // namespace hrx
