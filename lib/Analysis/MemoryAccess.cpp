#include "hrx/Analysis/MemoryAccess.h"
#include "hrx/Analysis/RegionFlow.h"

namespace hrx {

using Effects = SmallVector<MemoryEffects::EffectInstance, 4>;

static Effects declaredEffects(Operation *op) {
  Effects effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  return effects;
}

static bool isSynchronization(const MemoryEffects::EffectInstance &effect) {
  return isa<loom::Synchronization>(effect.getResource());
}

/// An effect that names no value may be at any of the op's addresses.
static unsigned usesAt(OpOperand &address, const Effects &effects) {
  unsigned uses = 0;
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (effect.getValue() ? effect.getEffectValue<OpOperand *>() == &address
                          : !isSynchronization(effect))
      uses |= isa<MemoryEffects::Read>(effect.getEffect()) ? Reads : Writes;
  return uses != 0 ? uses : Reads | Writes;
}

SmallVector<MemoryAccess, 2> accessesOf(Operation *op) {
  Effects effects = declaredEffects(op);
  if (effects.empty() && isa<MemoryEffectOpInterface>(op))
    return {};
  unsigned manner = op->hasTrait<loom::Atomic>() ? unsigned(Atomically) : 0;
  SmallVector<MemoryAccess, 2> accesses;
  for (OpOperand &operand : op->getOpOperands())
    if (isAddress(operand.get()) && receiversOf(operand).empty())
      accesses.push_back({&operand, usesAt(operand, effects) | manner});
  return accesses;
}

bool synchronizes(Operation *op) { return llvm::any_of(declaredEffects(op), isSynchronization); }

std::optional<loom::Footprint> MemoryAccess::footprint() const {
  auto sized = dyn_cast<loom::FootprintOpInterface>(op());
  return sized ? std::optional(sized.getFootprint(*operand)) : std::nullopt;
}

} // namespace hrx
