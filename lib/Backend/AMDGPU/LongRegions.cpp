// Bounds the work of the two schedulers and of the register allocator on long straight-line code.
#include "LongBlocks.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

#include <map>

namespace hrx {

using namespace llvm;

static unsigned lengthOf(const MachineInstr &instruction) {
  return instruction.isTransient() ? 0 : instruction.mayLoadOrStore() ? accessLength : 1;
}

namespace {
/// Instructions that run one after another with no branch, perhaps over several blocks.
class Stretch {
public:
  Stretch(MachineFunction &function, ArrayRef<MachineInstr *> code)
      : function(function), opcodes(*function.getSubtarget().getInstrInfo()),
        registers(function.getRegInfo()), code(code) {}

  void bound() {
    divide();
    SmallVector<Lifetime> lifetimes = findLifetimes();
    if (overflowsByFar(lifetimes))
      spillExcess(lifetimes);
  }

private:
  /// Of a vector register, in regions.
  struct Lifetime {
    Register value;
    unsigned words, first, last;
  };

  /// The schedulers move nothing across this barrier, which is no instruction in the end.
  void divide() {
    auto all = seq(opcodes.getNumOpcodes());
    unsigned barrier =
        *find_if(all, [&](unsigned opcode) { return opcodes.getName(opcode) == "SCHED_BARRIER"; });
    unsigned length = 0;
    for (MachineInstr *instruction : code) {
      if (length >= pieceLength) {
        BuildMI(*instruction->getParent(), *instruction, instruction->getDebugLoc(),
                opcodes.get(barrier))
            .addImm(0);
        length = 0;
        ++lastRegion;
      }
      regionOf[instruction] = lastRegion;
      length += lengthOf(*instruction);
    }
  }

  /// The values that are computed in inactive lanes too. A spill would save only the active ones.
  DenseSet<Register> findWholeWaveValues() const {
    DenseSet<Register> values;
    for (MachineInstr *instruction : reverse(code)) {
      StringRef name = opcodes.getName(instruction->getOpcode());
      bool readsAllLanes =
          name == "STRICT_WWM" || any_of(instruction->defs(), [&](const MachineOperand &result) {
            return values.contains(result.getReg());
          });
      if (!readsAllLanes || name.starts_with("V_SET_INACTIVE"))
        continue;
      for (const MachineOperand &operand : instruction->all_uses())
        if (operand.getReg().isVirtual())
          values.insert(operand.getReg());
    }
    return values;
  }

  /// Those that start and end in this stretch and may be spilled, in the order of their starts.
  SmallVector<Lifetime> findLifetimes() const {
    const TargetRegisterInfo &info = *registers.getTargetRegisterInfo();
    DenseSet<Register> wholeWave = findWholeWaveValues();
    SmallVector<Lifetime> lifetimes;
    for (MachineInstr *instruction : code)
      for (const MachineOperand &result : instruction->defs()) {
        Register value = result.getReg();
        if (!value.isVirtual() || instruction->isImplicitDef() || wholeWave.contains(value) ||
            opcodes.isTriviallyReMaterializable(*instruction))
          continue;
        const TargetRegisterClass *kind = registers.getRegClass(value);
        StringRef name = info.getRegClassName(kind);
        if (!name.starts_with("VGPR_32") && !name.starts_with("VReg_") && !name.starts_with("AV_"))
          continue;
        Lifetime life{value, unsigned(info.getRegSizeInBits(*kind) / 32), regionOf.at(instruction),
                      0};
        for (MachineInstr &user : registers.use_nodbg_instructions(value))
          life.last = std::max(life.last, regionOf.lookup_or(&user, lastRegion + 1));
        if (life.first < life.last && life.last <= lastRegion)
          lifetimes.push_back(life);
      }
    return lifetimes;
  }

  /// Whether more is live between two regions than any wave has registers for.
  bool overflowsByFar(ArrayRef<Lifetime> lifetimes) const {
    constexpr int mostRegisters = 256;
    std::vector<int> change(lastRegion + 1);
    for (const Lifetime &life : lifetimes) {
      change[life.first] += int(life.words);
      change[life.last] -= int(life.words);
    }
    int live = 0;
    return any_of(change, [&](int words) { return (live += words) > mostRegisters; });
  }

  /// The allocator would find these spills by evicting each value in turn for every other.
  void spillExcess(ArrayRef<Lifetime> lifetimes) {
    constexpr unsigned keptWords = 96;
    unsigned live = 0, region = 0;
    std::vector<unsigned> ending(lastRegion + 1);
    for (const Lifetime &life : lifetimes) {
      while (region < life.first)
        live -= ending[++region];
      if (live + life.words <= keptWords) {
        live += life.words;
        ending[life.last] += life.words;
      } else {
        spill(life);
      }
    }
  }

  int slotFor(const Lifetime &life) {
    std::multimap<unsigned, int> &byLastUse = slots[life.words];
    int slot = !byLastUse.empty() && byLastUse.begin()->first < life.first
                   ? byLastUse.extract(byLastUse.begin()).mapped()
                   : function.getFrameInfo().CreateSpillStackObject(4UL * life.words, Align(4));
    byLastUse.emplace(life.last, slot);
    return slot;
  }

  /// Each later region loads it again, before its first use there.
  void spill(const Lifetime &life) {
    const TargetRegisterClass *kind = registers.getRegClass(life.value);
    int slot = slotFor(life);
    std::map<unsigned, SmallVector<MachineInstr *, 2>> users;
    for (MachineInstr &user : registers.use_nodbg_instructions(life.value))
      if (regionOf.at(&user) != life.first)
        users[regionOf.at(&user)].push_back(&user);
    for (auto &[region, together] : users) {
      MachineInstr *first = *min_element(together, [&](MachineInstr *a, MachineInstr *b) {
        return positionOf(a) < positionOf(b);
      });
      Register loaded = registers.createVirtualRegister(kind);
      opcodes.loadRegFromStackSlot(*first->getParent(), first, loaded, slot, kind, life.value);
      for (MachineInstr *user : together)
        user->substituteRegister(life.value, loaded, 0, *registers.getTargetRegisterInfo());
    }
    MachineInstr *definition = registers.getVRegDef(life.value);
    opcodes.storeRegToStackSlot(*definition->getParent(),
                                std::next(MachineBasicBlock::iterator(definition)), life.value,
                                /*isKill=*/false, slot, kind, life.value);
  }

  size_t positionOf(MachineInstr *instruction) {
    if (positions.empty())
      for (auto [position, each] : enumerate(code))
        positions[each] = position;
    return positions.at(instruction);
  }

  MachineFunction &function;
  const TargetInstrInfo &opcodes;
  MachineRegisterInfo &registers;
  ArrayRef<MachineInstr *> code;
  DenseMap<MachineInstr *, unsigned> regionOf, positions;
  unsigned lastRegion = 0;
  /// By their size in words.
  std::map<unsigned, std::multimap<unsigned, int>> slots;
};

class BoundRegions : public MachineFunctionPass {
public:
  static inline char id = 0;
  BoundRegions() : MachineFunctionPass(id) {}

  StringRef getPassName() const override { return "Bound scheduling regions"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    auto continuation = [](MachineBasicBlock *block) -> MachineBasicBlock * {
      MachineBasicBlock *next = block ? block->getSingleSuccessor() : nullptr;
      return next && next->pred_size() == 1 ? next : nullptr;
    };
    bool changed = false;
    for (MachineBasicBlock &start : function) {
      if (continuation(start.getSinglePredecessor()))
        continue;
      SmallVector<MachineInstr *> code;
      for (MachineBasicBlock *block = &start; block; block = continuation(block))
        for (MachineInstr &instruction :
             make_range(block->getFirstNonPHI(), block->getFirstTerminator()))
          code.push_back(&instruction);
      if (sum_of(map_range(make_pointee_range(code), lengthOf)) > ordinaryLength) {
        Stretch(function, code).bound();
        changed = true;
      }
    }
    return changed;
  }
};
} // namespace

Pass *createRegionBoundPass() { return new BoundRegions; }

} // namespace hrx
