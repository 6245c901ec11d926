// Which finished work is ordered before a point in the program, and whose writes are visible there.
#pragma once

#include "hrx/Sim/Memory.h"

#include <bitset>
#include <deque>
#include <hsa/hsa.h>

namespace hrx::sim {

/// How many finished dispatches, copies and fills new work is compared with.
inline constexpr size_t historyLength = 256;

/// What a queue, a signal or the host is sure of.
class Knowledge {
public:
  void merge(const Knowledge &other);
  void acquire(hsa_fence_scope_t scope);
  void release(hsa_fence_scope_t scope);

private:
  friend class History;
  enum Fact {
    Finished,
    ReleasedToAgent,
    ReleasedToSystem,
    AcquiredFromAgent,
    AcquiredFromSystem,
    Count
  };

  void advanceTo(uint64_t newer);

  /// Bit `n` is about the work that finished `n` places before number `newest`.
  std::array<std::bitset<historyLength>, Count> facts;
  uint64_t newest = 0;
};

struct FinishedWork {
  std::string description;
  /// Copies and fills are outside the GPU's coherence domain.
  bool isTransfer = false;
  Footprint footprint;
};

class History {
public:
  /// Adds the work, to `known` as well, and describes its first conflict with earlier work.
  std::optional<std::string> add(FinishedWork work, Knowledge &known, const AddressSpace &memory);

private:
  /// Newest first.
  std::deque<FinishedWork> recent;
  uint64_t count = 0;
};

} // namespace hrx::sim
