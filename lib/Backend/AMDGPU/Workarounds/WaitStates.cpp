// Remedies for instructions of CDNA that come too close together.
#include "MachineRewriting.h"
#include "Remedies.h"

#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetSchedule.h"

#include <map>

namespace hrx {

using namespace llvm;

static bool isMfma(const MachineInstr &instruction) {
  return nameOf(instruction).starts_with("V_MFMA_");
}

/// LLVM gives a generic target the wait states of its first member. So its own rules are applied
/// once more, as for the member that needs the most.
void waitAsLongAsAnyMember(MachineFunction &function) {
  StringRef member = chipOf(function).amd().longestWaitingMember;
  if (member.empty())
    return;
  HazardRules ofMember(function, member);
  ScheduleHazardRecognizer &rules = ofMember.recogniser();
  for (MachineBasicBlock &block : function)
    for (MachineInstr &instruction : block) {
      unsigned missing = rules.PreEmitNoops(&instruction);
      rules.EmitNoops(missing);
      opcodesOf(instruction).insertNoops(block, instruction, missing);
      rules.EmitInstruction(&instruction);
      rules.AdvanceCycle();
    }
}

/// The name without the endings, in lower case, that tell only how its operands are allocated.
static StringRef productOf(const MachineInstr &mfma) {
  return nameOf(mfma).take_until([](char letter) { return isLower(letter); });
}

/// A block that ends in two branches may be left by the first.
static bool isSecondBranch(const MachineInstr &instruction) {
  const MachineInstr *first = instruction.getPrevNode();
  return instruction.isUnconditionalBranch() && first && first->isConditionalBranch();
}

static int waitStatesOf(const MachineInstr &instruction) {
  if (instruction.isMetaInstruction() || instruction.isBundle() || isSecondBranch(instruction))
    return 0;
  return nameOf(instruction) == "S_NOP" ? int(instruction.getOperand(0).getImm()) + 1 : 1;
}

/// A bundle has to stay whole, so its padding goes in front of it.
static void padBefore(MachineInstr &instruction, unsigned waitStates) {
  opcodesOf(instruction)
      .insertNoops(*instruction.getParent(), *getBundleStart(instruction.getIterator()),
                   waitStates);
}

/// No rule asks for more.
static constexpr int longestGap = 20;

/// A block, one of its predecessors, one of that one's, and so on.
using Path = SmallVector<MachineBasicBlock *>;

/// Between them, these hold a shortest path from each near block to `start` by way of `wayIn`.
static SmallVector<Path> shortestPaths(MachineBasicBlock &start, MachineBasicBlock &wayIn) {
  SmallVector<Path> paths;
  std::multimap<int, Path> nearest{{0, {&start, &wayIn}}};
  SmallPtrSet<MachineBasicBlock *, 8> seen, passedThrough;
  while (!nearest.empty()) {
    int gap = nearest.begin()->first;
    Path path = std::move(nearest.extract(nearest.begin()).mapped());
    MachineBasicBlock *block = path.back();
    if (!seen.insert(block).second)
      continue;
    if (block != &wayIn)
      passedThrough.insert(path[path.size() - 2]);
    for (auto last = block->instr_rbegin(); gap < longestGap && last != block->instr_rend();)
      gap += waitStatesOf(*last++);
    if (gap < longestGap && block != &start)
      for (MachineBasicBlock *earlier : block->predecessors())
        nearest.emplace(gap, path)->second.push_back(earlier);
    paths.push_back(std::move(path));
  }
  erase_if(paths, [&](const Path &path) { return passedThrough.contains(path.back()); });
  return paths;
}

namespace {
/// While it lives, the edges that join the path seem to come from `nowhere`.
class LonePath {
public:
  LonePath(const Path &path, MachineBasicBlock &nowhere) {
    for (auto [block, earlier] : zip(path, drop_begin(path)))
      for (MachineBasicBlock *&edge : block->predecessors())
        if (edge != earlier)
          cutEdges.emplace_back(&edge, std::exchange(edge, &nowhere));
  }
  LonePath(const LonePath &) = delete;
  LonePath &operator=(const LonePath &) = delete;
  ~LonePath() {
    for (auto [edge, source] : cutEdges)
      *edge = source;
  }

private:
  SmallVector<std::pair<MachineBasicBlock **, MachineBasicBlock *>> cutEdges;
};
} // namespace

/// LLVM looks back at each block once, by the first path that it finds, which may not be the
/// shortest. Of products on several paths it heeds only the last found, which may be the quickest.
/// It also counts a second branch that may never run. So its rules are applied again for each
/// shortest path, with no other path and no such branch in view.
void padShortestPaths(MachineFunction &function) {
  const Chip &chip = chipOf(function);
  if (!(chip.family.matrixUnits & Mfma))
    return;
  HazardRules rules(function, chip.amd().longestWaitingMember);
  MachineBasicBlock *nowhere = function.CreateMachineBasicBlock();
  SmallVector<std::pair<MachineBasicBlock *, MachineInstr *>> secondBranches;
  for (MachineBasicBlock &block : function)
    if (!block.empty() && isSecondBranch(block.back()))
      secondBranches.emplace_back(&block, block.back().removeFromParent());
  for (MachineBasicBlock &block : function)
    for (MachineBasicBlock *wayIn : block.predecessors())
      for (const Path &path : shortestPaths(block, *wayIn)) {
        LonePath lone(path, *nowhere);
        int gap = 0;
        for (auto next = block.instr_begin(); gap < longestGap && next != block.instr_end();
             ++next) {
          padBefore(*next, rules.recogniser().PreEmitNoops(&*next));
          gap += waitStatesOf(*next);
        }
      }
  for (auto [block, branch] : secondBranches)
    block->push_back(branch);
  function.deleteMachineBasicBlock(nowhere);
}

namespace {
enum class Encounter { Unrelated, TooSoon, Supersedes };
} // namespace

/// On each path, pads the first instruction that comes too soon, within `needed` wait states of
/// `place`.
static void pad(MachineBasicBlock &block, MachineBasicBlock::instr_iterator place, int needed,
                function_ref<Encounter(const MachineInstr &)> judge) {
  for (; needed > 0 && place != block.instr_end(); needed -= waitStatesOf(*place++)) {
    Encounter encounter = judge(*place);
    if (encounter == Encounter::TooSoon)
      padBefore(*place, needed);
    if (encounter != Encounter::Unrelated)
      return;
  }
  if (needed > 0)
    for (MachineBasicBlock *next : block.successors())
      pad(*next, next->instr_begin(), needed, judge);
}

static void padAfter(MachineInstr &first, int needed,
                     function_ref<Encounter(const MachineInstr &)> judge) {
  pad(*first.getParent(), std::next(first.getIterator()), needed, judge);
}

/// For a generic target, on the member that takes the most.
static int passesOf(MachineInstr &mfma) {
  MachineFunction &function = *mfma.getMF();
  StringRef member = chipOf(function).amd().longestWaitingMember;
  TargetSchedModel timing;
  timing.init(member.empty() ? &function.getSubtarget() : &subtargetFor(function, member));
  return int(timing.computeInstrLatency(&mfma));
}

static const MachineOperand &addendOf(const MachineInstr &mfma) { return mfma.getOperand(3); }

/// Hardware forwards an accumulator only between products of one opcode. Others need the wait
/// states of a partial overlap, which are at most two more than the first one's passes.
void partDifferentProducts(MachineInstr &first) {
  if (!isMfma(first))
    return;
  Register result = first.getOperand(0).getReg();
  padAfter(first, passesOf(first) + 2, [&](const MachineInstr &next) {
    if (!isMfma(next))
      return Encounter::Unrelated;
    if (productOf(next) != productOf(first) && addendOf(next).isReg() &&
        registersOf(first)->regsOverlap(addendOf(next).getReg(), result))
      return Encounter::TooSoon;
    return next.getOperand(0).getReg() == result ? Encounter::Supersedes : Encounter::Unrelated;
  });
}

/// The manuals ask for three wait states more than a product's passes before the vector ALU
/// overwrites an f64 result, or on CDNA2 any other product's addend. LLVM leaves CDNA3's figures.
void delayOverwritesOfProducts(MachineInstr &first) {
  if (!isMfma(first))
    return;
  bool isDouble = nameOf(first).starts_with("V_MFMA_F64");
  const MachineOperand &held = isDouble ? first.getOperand(0) : addendOf(first);
  if (!held.isReg() || !(isDouble || chipOf(*first.getMF()).amd().readsAddendLate))
    return;
  padAfter(first, passesOf(first) + 3, [&](const MachineInstr &next) {
    bool overwrites = nameOf(next).starts_with("V_") && !isMfma(next) &&
                      next.modifiesRegister(held.getReg(), registersOf(first));
    return overwrites ? Encounter::TooSoon : Encounter::Unrelated;
  });
}

/// Any other opcode must wait for a dot product's result, but LLVM leaves MFMAs out.
void delayProductsOfDots(MachineInstr &first) {
  if (!nameOf(first).starts_with("V_DOT"))
    return;
  padAfter(first, 3, [&](const MachineInstr &next) {
    bool reads =
        isMfma(next) && next.readsRegister(first.getOperand(0).getReg(), registersOf(first));
    return reads ? Encounter::TooSoon : Encounter::Unrelated;
  });
}

/// With xnack, a page fault replays a run of loads, so none may overwrite an earlier one's address.
/// LLVM sees to that only for the last few.
void breakLongClauses(MachineFunction &function) {
  if (!is_contained(chipOf(function).modes(), "xnack") ||
      function.getSubtarget().getFeatureString().contains("-xnack"))
    return;
  SmallVector<Register> sources;
  bool clauseIsScalar = false;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &load : block.instrs()) {
      if (waitStatesOf(load) == 0)
        continue;
      bool isScalar = nameOf(load).starts_with("S_");
      bool isLoad = nameOf(load).contains("_LOAD_");
      if (!isLoad || std::exchange(clauseIsScalar, isScalar) != isScalar)
        sources.clear();
      if (!isLoad)
        continue;
      if (any_of(sources, [&](Register source) {
            return load.modifiesRegister(source, registersOf(load));
          })) {
        static const unsigned nop = opcodeNamed(opcodesOf(load), "S_NOP");
        BuildMI(block, load, load.getDebugLoc(), opcodesOf(load).get(nop)).addImm(0);
        sources.clear();
      }
      for (const MachineOperand &source : load.explicit_uses())
        if (source.isReg())
          sources.push_back(source.getReg());
    }
}

} // namespace hrx
