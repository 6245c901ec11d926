// Remedies for registers that a chip reads wrongly in certain places. They run after allocation.
#include "MachineRewriting.h"
#include "Remedies.h"

namespace hrx {

using namespace llvm;

/// The number of the vector register that is this source of the instruction, if it is one.
static std::optional<unsigned> vectorSource(const MachineInstr &instruction, unsigned source) {
  unsigned place = instruction.getNumExplicitDefs() + source, number = 0;
  if (place >= instruction.getNumExplicitOperands())
    return std::nullopt;
  StringRef name = registerNameOf(instruction.getOperand(place));
  if (!name.consume_front("VGPR") || name.getAsInteger(10, number))
    return std::nullopt;
  return number;
}

/// LLVM asks only for different banks, of which there are four.
static bool sharesParity(const MachineInstr &first, const MachineInstr &second) {
  return any_of(seq(2U), [&](unsigned source) {
    std::optional<unsigned> x = vectorSource(first, source), y = vectorSource(second, source);
    return x && y && (*x ^ *y) % 4 == 2;
  });
}

/// On gfx11, a dual instruction can read a register before an earlier instruction has written it,
/// if the same source of its two halves is two even or two odd registers. LLVM pairs only
/// neighbours, so an empty statement keeps such instructions single.
void partPairsOfOneParity(MachineFunction &function) {
  if (!chipOf(function).amd().hasFlawedDualIssue)
    return;
  for (MachineBasicBlock &block : function)
    for (auto second = block.begin(); second != block.end(); ++second)
      if (second != block.begin() && sharesParity(*prev_nodbg(second, block.begin()), *second))
        insertEmptyAssembly(*second, InlineAsm::Extra_HasSideEffects);
}

/// A 64-bit shift reads a wrong count from the last register that its wave has, which ends a block.
/// LLVM moves the count elsewhere only on gfx90a, though the later CDNA chips need that too.
void moveShiftCountDown(MachineFunction &function) {
  constexpr unsigned registersInABlock = 8;
  constexpr StringLiteral mendedByLlvm = "gfx90a";
  if (!chipOf(function).amd().hasFlawedWideShift || chipOf(function).name == mendedByLlvm)
    return;
  std::optional<HazardRules> rules;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &shift : block) {
      if (!is_contained({"V_LSHLREV_B64_e64", "V_LSHRREV_B64_e64", "V_ASHRREV_I64_e64"},
                        nameOf(shift)) ||
          vectorSource(shift, 0).value_or(0) % registersInABlock != registersInABlock - 1)
        continue;
      if (!rules)
        rules.emplace(function, mendedByLlvm);
      rules->recogniser().PreEmitNoops(&shift);
    }
}

} // namespace hrx
