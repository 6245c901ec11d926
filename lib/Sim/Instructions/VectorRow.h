// A vector instruction is a row: its names and a function of one lane, whose C++ types are those
// of its operands. A `bool` is the lane's bit of a mask.
#pragma once

#include "Instructions/Values.h"

namespace hrx::sim {

/// Applies a row's function to all lanes. Each value is a row of words, or two for 64 bits; the
/// flag, as all ones or zero, comes at `flagOffset`.
using LaneLoop = void (*)(const u32 *const *sources, u32 *results, size_t lanes);
inline constexpr size_t flagOffset = 2 * maxLanes;

struct VectorRow {
  /// The function for when the `clamp` modifier is set. Floats need none.
  template <auto Function> constexpr VectorRow clamped() const;

  const char *names;
  Signature signature;
  LaneLoop loop;
  LaneLoop clampedLoop = nullptr;
};

template <typename T> [[gnu::always_inline]] inline T loadLane(const u32 *word, size_t lanes) {
  return fromBits<T>(sizeof(T) == 8 ? word[0] | u64{word[lanes]} << 32 : word[0]);
}

template <typename T>
[[gnu::always_inline]] inline void storeLane(u32 *word, size_t lanes, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    word[flagOffset] = -u32{value};
  } else if constexpr (requires { value.flag; }) {
    storeLane(word, lanes, value.value);
    storeLane(word, lanes, value.flag);
  } else {
    word[0] = toBits(value);
    if constexpr (sizeof(T) == 8)
      word[lanes] = toBits(value) >> 32;
  }
}

template <auto Function, typename Result, typename... Sources, size_t... Positions>
[[gnu::always_inline]] inline void applyToLanes(const u32 *const *sources, u32 *results,
                                                size_t lanes, Result (*)(Sources...),
                                                std::index_sequence<Positions...>) {
  const u32 *rows[] = {sources[Positions]...};
#pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(1) unroll(disable)
  for (size_t lane = 0; lane < (lanes & ~size_t{31}); ++lane)
    storeLane(results + lane, lanes, Function(loadLane<Sources>(rows[Positions] + lane, lanes)...));
}

template <auto Function>
[[gnu::flatten]] void laneLoop(const u32 *const *sources, u32 *results, size_t lanes) {
  applyToLanes<Function>(sources, results, lanes, +Function,
                         std::make_index_sequence<signatureOf(+Function).sourceCount>());
}

template <auto Function> constexpr VectorRow VectorRow::clamped() const {
  return {names, signature, loop, laneLoop<Function>};
}

template <auto Function> constexpr VectorRow lane(const char *names) {
  return {names, signatureOf(+Function), laneLoop<Function>};
}

/// A name that starts with `v_pk_` applies the function to both halves of its operands, and one
/// with `mix` in it takes its sources as f16 or f32. An operand that the text leaves out is the
/// destination or, for a mask, VCC.
std::span<const VectorRow> integerRows();
std::span<const VectorRow> floatRows();
/// Named by type. The predicate is the last source.
std::span<const VectorRow> comparisonRows();

/// The value of an 8-bit float, in the OCP's format or the "fnuz" one.
f32 fromFloat8(u32 bits, bool isE5M2, bool isFnuz);

} // namespace hrx::sim
