#include "WideVectors.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"
#include "llvm/Transforms/Utils/Local.h"

namespace hrx {

using namespace llvm;

unsigned wordsOf(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  Type *type = store ? store->getValueOperand()->getType() : instruction.getType();
  return std::max<unsigned>(1, type->getPrimitiveSizeInBits() / 32);
}

/// Computes each value just before it is first needed, so that few are live at once.
static void orderByNeed(BasicBlock &block) {
  SmallVector<Instruction *> order, loads;
  DenseSet<Instruction *> waiting;
  auto place = [&](Instruction *root) {
    SmallVector<std::pair<Instruction *, unsigned>> path;
    if (waiting.erase(root))
      path.emplace_back(root, 0);
    while (!path.empty()) {
      auto &[user, next] = path.back();
      if (next == user->getNumOperands())
        order.push_back(path.pop_back_val().first);
      else if (auto *operand = dyn_cast<Instruction>(user->getOperand(next++));
               operand && waiting.erase(operand))
        path.emplace_back(operand, 0);
    }
  };
  auto body = make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator());
  for (Instruction &instruction : body) {
    waiting.insert(&instruction);
    if (instruction.mayHaveSideEffects()) {
      for_each(std::exchange(loads, {}), place);
      place(&instruction);
    } else if (instruction.mayReadFromMemory() &&
               !instruction.hasMetadata(LLVMContext::MD_invariant_load)) {
      loads.push_back(&instruction);
    }
  }
  for (Instruction &instruction : body)
    if (none_of(instruction.users(),
                [&](User *user) { return waiting.contains(cast<Instruction>(user)); }))
      place(&instruction);
  for (Instruction *instruction : order)
    instruction->moveBefore(block.getTerminator()->getIterator());
}

static bool isWide(const Instruction &instruction) { return wordsOf(instruction) > 128; }

/// The scalariser copies all lanes for each insertion, so a long chain of them becomes a tree.
static void joinInsertions(InsertElementInst &last) {
  constexpr unsigned leafLanes = 8;
  SmallVector<Value *> lanes(cast<FixedVectorType>(last.getType())->getNumElements());
  Value *base = &last;
  unsigned links = 0;
  for (Value *lane = nullptr, *earlier = nullptr;; base = earlier, ++links) {
    using namespace PatternMatch;
    uint64_t position = 0;
    if (!match(base, m_InsertElt(m_Value(earlier), m_Value(lane), m_ConstantInt(position))) ||
        position >= lanes.size() || (base != &last && !base->hasOneUse()))
      break;
    if (!lanes[position])
      lanes[position] = lane;
  }
  if (links <= leafLanes)
    return;
  IRBuilder<> b(&last);
  SmallVector<Value *> leaves;
  for (auto [position, lane] : enumerate(lanes)) {
    if (position % leafLanes == 0)
      leaves.push_back(PoisonValue::get(FixedVectorType::get(
          last.getType()->getElementType(), std::min<size_t>(leafLanes, lanes.size() - position))));
    leaves.back() = b.CreateInsertElement(
        leaves.back(), lane ? lane : b.CreateExtractElement(base, position), position % leafLanes);
  }
  last.replaceAllUsesWith(concatenateVectors(b, leaves));
  RecursivelyDeleteTriviallyDeadInstructions(&last);
}

bool splitWideVectors(Function &function) {
  if (none_of(instructions(function), isWide))
    return false;
  SmallVector<WeakVH> chainEnds;
  for (Instruction &instruction : instructions(function))
    if (isa<InsertElementInst>(instruction) && isWide(instruction) &&
        !(instruction.hasOneUse() && isa<InsertElementInst>(instruction.user_back())))
      chainEnds.emplace_back(&instruction);
  for (Value *last : chainEnds)
    if (last)
      joinInsertions(*cast<InsertElementInst>(last));

  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  ScalarizerPass({.ScalarizeVariableInsertExtract = false, .ScalarizeLoadStore = true})
      .run(function, analyses);
  for_each(function, orderByNeed);
  return true;
}

} // namespace hrx
