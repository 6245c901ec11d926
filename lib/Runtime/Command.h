// Work that has been checked and is ready to be submitted.
#pragma once

#include "Queue.h"

#include <variant>

namespace hrx::runtime {

/// Keeps memory or code alive for as long as work uses it.
using Owner = std::shared_ptr<const void>;

struct Dispatch {
  /// Complete but for the barrier bit, the kernel arguments' address and the signal.
  Packet packet{};
  std::vector<std::byte> kernargs;
  std::vector<Use> uses;
  std::vector<Owner> owners;
};

struct Copy {
  Region to;
  Region from;
};

struct Fill {
  Region to;
  /// The caller's pattern, repeated.
  std::array<std::byte, 16> pattern;
};

/// Consecutive levels of a graph's dispatches, as finished packets.
struct Batch {
  /// Ends in a barrier packet with the barrier bit, so its signal speaks for the whole batch, and
  /// nothing later on the queue overlaps it.
  std::vector<Packet> packets;
  size_t levels = 0;
  Footprint footprint;
  std::vector<Use> uses;
  /// Later levels are behind a barrier anyway.
  std::vector<Use> firstLevelUses;
  std::vector<Owner> owners;
  WorkId lastReplay = 0;
};

/// A graph, ordered. Transfers do not run on the queue, so they cut it into batches.
struct Plan {
  std::vector<std::variant<std::shared_ptr<Batch>, Copy, Fill>> steps;
  std::vector<Use> uses;
};

using Replay = std::shared_ptr<const Plan>;
using Command = std::variant<Dispatch, Copy, Fill, Replay>;

inline std::span<const Use> usesOf(const Dispatch &dispatch) { return dispatch.uses; }
inline std::array<Use, 2> usesOf(const Copy &copy) {
  return {copy.from.use(false), copy.to.use(true)};
}
inline std::array<Use, 1> usesOf(const Fill &fill) { return {fill.to.use(true)}; }
inline std::span<const Use> usesOf(const Replay &replay) { return replay->uses; }

} // namespace hrx::runtime
