// Runs a grid of workgroups.
#pragma once

#include "hrx/Artifact/InstructionKind.h"
#include "hrx/Sim/CodeObject.h"

namespace hrx::sim {

/// Why a kernel was stopped. The executor throws it, and `runDispatch` returns it.
struct Fault {
  enum Kind : uint8_t { Memory, Trap, IllegalInstruction, FailedCheck } kind;
  std::string message;
  /// For `Memory`.
  uint64_t address = 0;
  /// For a race, the address of the instruction that wrote first.
  uint64_t earlierWrite = 0;
  /// What the report calls that instruction.
  const char *earlierRole = "the earlier write";
};

/// Mistakes that hardware lets pass.
struct Checks {
  bool globalRaces = true;
  bool staleReads = true;
  bool unwrittenMemory = true;
  bool hostAtomics = true;
  bool partialMatrices = true;
  bool ldsRaces = true;
  bool unwrittenLds = true;
  bool partialBarriers = true;
  bool undeclaredAccess = true;
  bool slices = true;
  bool noalias = true;
  bool waitCounters = true;
  bool waitStates = true;
  bool replayedClauses = true;
  bool errata = true;
};

struct Dispatch {
  uint64_t workgroupCount(unsigned axis) const;
  /// `number` counts along x first.
  std::array<uint32_t, 3> workgroupId(uint64_t number) const;

  const Kernel *kernel = nullptr;
  /// In work-items.
  std::array<uint32_t, 3> gridSize{};
  std::array<uint32_t, 3> workgroupSize{};
  uint32_t ldsBytes = 0;
  uint32_t scratchBytes = 0;
  uint64_t kernargAddress = 0;
  /// One for each buffer among the declared arguments, or none.
  std::vector<uint64_t> sliceSizes{};
  uint64_t packetAddress = 0;
  uint64_t id = 0;
  Checks checks;
  bool profile = false;
  unsigned threads = 1;
  /// Once set, the dispatch ends soon, unfinished.
  const std::atomic<bool> *cancelled = nullptr;
};

/// What one instruction cost, over all its executions.
struct InstructionCost {
  InstructionKind kind{};
  uint64_t executions = 0;
  uint64_t memoryTransactions = 0;
  uint64_t bankConflicts = 0;
};

struct DispatchOutcome {
  InstructionCounts executed{};
  Footprint footprint;
  /// By address; empty unless asked for.
  std::map<uint64_t, InstructionCost> profile;
  std::optional<Fault> fault;
};

DispatchOutcome runDispatch(const Dispatch &dispatch, const AddressSpace &memory);

} // namespace hrx::sim
