// Remedies for loads that the scalar unit would get wrong. They run once LLVM has marked the
// addresses that are uniform, and the loads of memory that the kernel has not written.
#include "Remedies.h"
#include "Rewriting.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/KnownBits.h"

namespace hrx {

using namespace llvm;
using namespace PatternMatch;

/// How many terms of a sum may have one of their lowest `bits` set.
static unsigned unalignedTerms(Value *sum, int bits, const DataLayout &layout, unsigned depth = 0) {
  constexpr unsigned deepest = 8, many = 2;
  if (bits <= 0)
    return 0;
  if (depth == deepest)
    return many;
  auto termsOf = [&](Value *part, unsigned zeros = 0) {
    return unalignedTerms(part, bits - int(zeros), layout, depth + 1);
  };
  Value *left = nullptr, *right = nullptr;
  const APInt *constant = nullptr;
  if (auto *step = dyn_cast<GEPOperator>(sum)) {
    unsigned terms = termsOf(step->getPointerOperand());
    for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index)
      terms += index.isStruct()
                   ? 0
                   : termsOf(index.getOperand(),
                             countr_zero(index.getSequentialElementStride(layout).getFixedValue()));
    return terms;
  }
  if (match(sum, m_Freeze(m_Value(left))))
    return termsOf(left);
  // A buffer is as aligned as any access to it claims, but a chosen pointer may lie inside one.
  if (sum->getType()->isPointerTy())
    return isa<PHINode, SelectInst, AddrSpaceCastInst, IntToPtrInst>(sum) ? 1 : 0;
  if (match(sum, m_CombineOr(m_AddLike(m_Value(left), m_Value(right)),
                             m_Sub(m_Value(left), m_Value(right)))))
    return termsOf(left) + termsOf(right);
  if (match(sum, m_CombineOr(m_ZExtOrSExt(m_Value(left)), m_Trunc(m_Value(left)))))
    return termsOf(left);
  if (match(sum, m_Shl(m_Value(left), m_APInt(constant))))
    return termsOf(left, constant->getLimitedValue(bits));
  if (match(sum, m_Mul(m_Value(left), m_APInt(constant))))
    return termsOf(left, constant->countr_zero());
  return int(computeKnownBits(sum, layout).countMinTrailingZeros()) < bits ? 1 : 0;
}

/// A scalar load drops the low bits of its base, its offset and its immediate, each on its own.
/// LLVM asks only that their sum is aligned. That is enough if at most one term is in doubt.
void sumAddressFirst(Instruction &instruction) {
  constexpr unsigned droppedBits = 2;
  auto *load = dyn_cast<LoadInst>(&instruction);
  if (!load || load->getPointerAddressSpace() != AMDGPUAS::GLOBAL_ADDRESS)
    return;
  auto *address = dyn_cast<Instruction>(load->getPointerOperand());
  if (!address || !address->hasMetadata("amdgpu.uniform") ||
      unalignedTerms(address, int(std::min<unsigned>(Log2(load->getAlign()), droppedBits)),
                     load->getDataLayout()) <= 1)
    return;
  IRBuilder<> b(load);
  Value *sum = hide(b, b.CreatePtrToInt(address, b.getInt64Ty()));
  load->setOperand(LoadInst::getPointerOperandIndex(), b.CreateIntToPtr(sum, address->getType()));
}

/// Whether other waves' stores to global memory have to be seen after it.
static bool acquiresGlobalMemory(const Instruction &instruction) {
  if (const auto *fence = dyn_cast<FenceInst>(&instruction))
    return isAcquireOrStronger(fence->getOrdering()) &&
           !MMRAMetadata(instruction).hasTag("amdgpu-synchronize-as", "local");
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return isAcquireOrStronger(load->getOrdering());
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return isAcquireOrStronger(update->getOrdering());
  const auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction);
  return exchange && isAcquireOrStronger(exchange->getMergedOrdering());
}

/// An acquire leaves the scalar cache as it is. LLVM loads through that cache all the same, if the
/// wave itself has not written there.
void avoidScalarCacheAfterAcquire(Function &function) {
  unsigned unwritten = function.getContext().getMDKindID("amdgpu.noclobber");
  auto unmark = [&](auto &&instructions) {
    for (Instruction &instruction : instructions)
      instruction.setMetadata(unwritten, nullptr);
  };
  df_iterator_default_set<BasicBlock *> seen;
  for (BasicBlock &block : function) {
    auto acquire = find_if(block, acquiresGlobalMemory);
    if (acquire == block.end())
      continue;
    unmark(make_range(acquire, block.end()));
    for (BasicBlock *next : successors(&block))
      for (BasicBlock *later : depth_first_ext(next, seen))
        unmark(*later);
  }
}

} // namespace hrx
