#include "LongLives.h"

#include "WideVectors.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Local.h"

namespace hrx {

using namespace llvm;

bool spillLongLives(Function &function) {
  constexpr unsigned manyBlocks = 32, manyUses = 4;
  constexpr int mostRegisters = 512;
  DenseMap<const BasicBlock *, unsigned> position;
  for (auto [number, block] : enumerate(ReversePostOrderTraversal<Function *>(&function)))
    position[block] = number;

  SmallVector<Instruction *> values;
  std::vector<int> change(function.size());
  for (Instruction &value : instructions(function)) {
    // What is used often, such as a buffer's address, is worth its register.
    if (isa<AllocaInst>(value) || value.hasNUsesOrMore(manyUses))
      continue;
    unsigned first = position.lookup(value.getParent()), last = first;
    for (User *user : value.users())
      last = std::max(last, position.lookup(cast<Instruction>(user)->getParent()));
    if (last - first < manyBlocks)
      continue;
    values.push_back(&value);
    change[first] += int(wordsOf(value));
    change[last] -= int(wordsOf(value));
  }
  int live = 0;
  if (none_of(change, [&](int words) { return (live += words) > mostRegisters; }))
    return false;
  for (Instruction *value : values)
    DemoteRegToStack(*value);
  return true;
}

} // namespace hrx
