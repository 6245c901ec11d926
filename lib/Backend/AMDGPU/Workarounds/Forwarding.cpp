// A remedy for results that gfx11 forwards wrongly across a change of EXEC.
#include "MachineRewriting.h"
#include "Remedies.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

namespace hrx {

using namespace llvm;

namespace {
/// The instructions of the vector ALU that follow one closely enough for the fault, on any path.
class Followers {
public:
  explicit Followers(MachineInstr &first) {
    constexpr unsigned farthest = 8;
    walk(*first.getParent(), std::next(first.getIterator()), farthest);
  }

  bool write(Register source) const {
    return any_of(found, [&](const MachineInstr *follower) {
      return follower->modifiesRegister(source, registersOf(*follower));
    });
  }

  SmallSetVector<MachineInstr *, 8> found;

private:
  void walk(MachineBasicBlock &block, MachineBasicBlock::instr_iterator place, unsigned left) {
    for (MachineInstr &next : make_range(place, block.instr_end())) {
      // Vector memory and LDS instructions wait for every result.
      if (next.mayLoadOrStore() && !next.isBundle() && !nameOf(next).starts_with("S_"))
        return;
      if (!nameOf(next).starts_with("V_"))
        continue;
      found.insert(&next);
      if (--left == 0)
        return;
    }
    for (MachineBasicBlock *next : block.successors())
      if (entered.insert({next, left}).second)
        walk(*next, next->instr_begin(), left);
  }

  SmallDenseSet<std::pair<MachineBasicBlock *, unsigned>> entered;
};
} // namespace

/// LLVM measures the gap only from the latest source that was written after the change. With three
/// sources, another may be the one that is too close.
void waitForThreeSources(MachineFunction &function) {
  constexpr unsigned vectorResultsOnly = 0x0FFF;
  if (!chipOf(function).amd().hasFlawedForwarding ||
      !function.getSubtarget().checkFeatures("+wavefrontsize64"))
    return;
  SmallSetVector<MachineInstr *, 8> readers;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &change : block.instrs()) {
      if (!nameOf(change).starts_with("S_") || none_of(change.all_defs(), [](auto &result) {
            return registerNameOf(result).starts_with("EXEC");
          }))
        continue;
      Followers followers(change);
      for (MachineInstr *reader : followers.found) {
        SmallSet<Register, 4> sources;
        for (const MachineOperand &source : reader->explicit_uses())
          if (registerNameOf(source).starts_with("VGPR"))
            sources.insert(source.getReg());
        if (sources.size() > 2 &&
            count_if(sources, [&](Register source) { return followers.write(source); }) > 1)
          readers.insert(reader);
      }
    }
  for (MachineInstr *reader : readers) {
    static const unsigned wait = opcodeNamed(opcodesOf(*reader), "S_WAITCNT_DEPCTR");
    BuildMI(*reader->getParent(), *reader, reader->getDebugLoc(), opcodesOf(*reader).get(wait))
        .addImm(vectorResultsOnly);
  }
}

} // namespace hrx
