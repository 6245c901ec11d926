// Barriers, the instructions that act on caches, and the cache bits of the others. "Memory Model"
// in LLVM's AMDGPUUsage gives the code sequences that these are read from.
#include "Executor/Lds.h"
#include "Executor/Races.h"
#include "Instructions/InstructionSet.h"
#include "Instructions/MemoryOperation.h"

#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace hrx::sim {
namespace {

Scope scopeOf(StringRef text, CacheBits bits, std::optional<Use> use) {
  auto has = [&](StringRef word) { return hasModifier(text, word); };
  auto widest = [](bool isDevice, bool isWorkgroup) {
    return isDevice ? Scope::Device : isWorkgroup ? Scope::Workgroup : Scope::Wave;
  };
  if (bits == CacheBits::ScopeField)
    return widest(has("scope:SCOPE_DEV") || has("scope:SCOPE_SYS"), has("scope:SCOPE_SE"));
  if (use == Use::Atomic)
    return Scope::Device;
  if (bits == CacheBits::Sc0Sc1)
    return widest(has("sc1"), has("sc0"));
  // With `slc`, the bits ask for streaming.
  bool missesInner = use == Use::Read && has("glc") && !has("slc");
  return widest(missesInner && (bits == CacheBits::Glc || has("dlc")), missesInner);
}

void arrive(Wave &wave) {
  wave.lds->arriveAtBarrier(wave);
  wave.races->order.arriveAtBarrier(wave);
}

void waitAtBarrier(Wave &wave) { wave.state = Wave::State::AtBarrier; }

void invalidate(Wave &wave) {
  Coherence coherence = wave.current->coherence;
  if (coherence.traits & Coherence::Acquires)
    wave.races->invalidateOuter(wave);
  if (coherence.scope != Scope::Wave)
    wave.races->order.invalidateInner(wave);
}

void writeBack(Wave &wave) {
  if (wave.current->coherence.scope == Scope::Device)
    wave.races->order.writeBack(wave);
}

} // namespace

Coherence coherenceOf(StringRef text, const Architecture &architecture) {
  StringRef mnemonic = text.split(' ').first;
  // What a call leads to is not known before it runs.
  if (mnemonic == "s_swappc_b64")
    return {.traits = Coherence::Polls | Coherence::Acquires | Coherence::ComparesAndSwaps |
                      Coherence::Observes};
  if (mnemonic == "buffer_gl0_inv")
    return {Scope::Workgroup};
  if (mnemonic == "buffer_gl1_inv")
    return {Scope::Wave, Coherence::Acquires};
  if (mnemonic.starts_with("buffer_wbinvl1"))
    return {Scope::Device, Coherence::Acquires};
  bool isScalar = mnemonic.starts_with("s_load");
  if (!isScalar &&
      !llvm::is_contained({"global", "flat", "buffer", "ds"}, mnemonic.split('_').first))
    return {};

  auto [isLds, use, returnsValue] = memoryOperationOf(text);
  Coherence coherence;
  auto add = [&](bool holds, uint16_t trait) { coherence.traits |= holds ? trait : 0; };
  if (isLds) {
    add(use == Use::Atomic, Coherence::UpdatesLds);
    add(use == Use::Atomic && returnsValue, Coherence::ReturnsValue);
    return coherence;
  }
  coherence.scope = scopeOf(text, cacheBitsOf(architecture), use);
  add(returnsValue, Coherence::ReturnsValue);
  bool reachesDevice = coherence.scope == Scope::Device;
  add(isScalar, Coherence::IsScalar);
  add(reachesDevice && use == Use::Read, Coherence::Polls);
  add(reachesDevice && mnemonic.ends_with("_inv"), Coherence::Acquires);
  add(mnemonic.contains("_cmpswap"), Coherence::ComparesAndSwaps);
  add(mnemonic.contains("_swap"), Coherence::Exchanges);
  add(reachesDevice && returnsValue, Coherence::Observes);
  return coherence;
}

void addSynchronizationInstructions(InstructionSet &set) {
  const std::pair<const char *, void (*)(Wave &)> rows[] = {
      {"s_barrier",
       [](Wave &wave) {
         arrive(wave);
         waitAtBarrier(wave);
       }},
      // Holding every wave at the wait of a split barrier is one of the orders that it allows.
      {"s_barrier_signal", arrive},
      {"s_barrier_wait", waitAtBarrier},
      {"buffer_gl0_inv buffer_gl1_inv buffer_wbinvl1 buffer_wbinvl1_vol buffer_inv global_inv",
       invalidate},
      {"buffer_wbl2", writeBack},
      {"s_dcache_inv s_dcache_inv_vol", [](Wave &wave) { wave.races->invalidateScalar(wave); }},
  };
  for (auto [names, action] : rows)
    set.add(names, [action](Statement &) -> Action { return action; });
}

} // namespace hrx::sim
