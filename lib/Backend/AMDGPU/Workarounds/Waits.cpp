// Remedies for missing waits on the counters of memory accesses.
#include "MachineRewriting.h"
#include "Remedies.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SmallSet.h"

namespace hrx {

using namespace llvm;

/// A fence becomes "soft" waits, which LLVM drops if it sees nothing to wait for. This gives the
/// form that it keeps. hrxc uses no images or rays, so their counters are left out.
static std::optional<unsigned> firmOpcodeOf(const MachineInstr &instruction) {
  static const auto firmOpcodes = [&] {
    SmallDenseMap<unsigned, unsigned> opcodes;
    for (StringRef name : {"S_WAITCNT", "S_WAITCNT_VSCNT", "S_WAIT_LOADCNT", "S_WAIT_STORECNT",
                           "S_WAIT_DSCNT", "S_WAIT_KMCNT"})
      opcodes[opcodeNamed(opcodesOf(instruction), (name + "_soft").str())] =
          opcodeNamed(opcodesOf(instruction), name);
    return opcodes;
  }();
  auto found = firmOpcodes.find(instruction.getOpcode());
  return found == firmOpcodes.end() ? std::nullopt : std::optional(found->second);
}

/// A wait that repeats another with no access between them stays soft.
static void makeWaitsFirm(MachineBasicBlock &block) {
  SmallSet<std::pair<unsigned, int64_t>, 4> waitedFor;
  for (MachineInstr &instruction : block.instrs()) {
    if (std::optional<unsigned> firm = firmOpcodeOf(instruction)) {
      int64_t counts = instruction.getOperand(instruction.getNumExplicitOperands() - 1).getImm();
      if (waitedFor.insert({*firm, counts}).second)
        instruction.setDesc(opcodesOf(instruction).get(*firm));
    } else if (instruction.mayLoadOrStore()) {
      waitedFor.clear();
    }
  }
}

/// LLVM judges a fence's wait in or after a loop before it has seen what the loop's back edge
/// brings. So it drops the wait for an earlier iteration's accesses.
void keepWaitsFromLoopsOn(MachineFunction &function) {
  df_iterator_default_set<MachineBasicBlock *> seen;
  for (auto component = scc_begin(&function); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      for (MachineBasicBlock *block : depth_first_ext(component->front(), seen))
        makeWaitsFirm(*block);
}

/// LLVM does not count a write-back as pending, so it drops the wait for it.
void keepWaitForWriteBack(MachineInstr &instruction) {
  if (nameOf(instruction) != "BUFFER_WBL2")
    return;
  for (MachineInstr *next = instruction.getNextNode(); next && firmOpcodeOf(*next);
       next = next->getNextNode())
    next->setDesc(opcodesOf(*next).get(*firmOpcodeOf(*next)));
}

} // namespace hrx
