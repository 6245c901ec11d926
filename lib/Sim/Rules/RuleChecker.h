// Holds one wave to the rules that hardware leaves to software: docs/reference/hardware-rules.md.
#pragma once

#include "Rules/AluWaits.h"
#include "Rules/Spacing.h"
#include "Rules/WaitCounters.h"

namespace hrx::sim {

class RuleChecker {
public:
  RuleChecker(Manuals manual, unsigned lanes, const Checks &checks);

  /// Fills in what the checker will need of a function, whose instructions have these usages.
  static void prepare(std::span<Instruction> function, std::span<Usage> usages, Manuals manual,
                      unsigned lanes, bool mayBeReplayed);

  /// For a new wave.
  void reset();
  /// To be called before each instruction runs. Throws `Fault`.
  void admit(const Instruction &instruction, Counters &counters) {
    if (instruction.concerns & concerns)
      examine(instruction, counters);
  }

private:
  bool isAffectedBy(const Usage &usage) const;
  void examine(const Instruction &instruction, Counters &counters);
  void measureGaps(const Instruction &instruction);

  uint64_t concerns = 0;
  Checks checks;
  bool misaddsPackedFloats;
  WaitCounters waitCounters;
  std::vector<Gap> gaps;
  std::optional<ScalarWrites> scalarWrites;
  std::optional<PartialForwarding> partialForwarding;
};

} // namespace hrx::sim
