// The state of one wave, and of the workgroup around it.
#pragma once

#include "Executor/Coherence.h"
#include "Executor/Counters.h"
#include "hrx/Sim/Dispatch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <immintrin.h>

namespace hrx::sim {

class GlobalMemory;
class Lds;
class RaceCheck;
struct Usage;
struct Wave;

inline constexpr unsigned maxLanes = 64;
/// Accumulation registers follow the 256 ordinary ones.
inline constexpr unsigned firstAccumulationRegister = 256;
inline constexpr unsigned vectorRegisterCount = 512;

/// Positions in `Wave::sgprs`. The first 128 are those of gfx11's encoding.
namespace sgpr {
enum : uint16_t {
  Vcc = 106,
  Ttmp = 108,
  M0 = 125,
  Exec = 126,
  Scc = 128,
  /// Takes writes to `null`, of up to 16 words.
  Discard = 130,
  Count = Discard + 16,
};
} // namespace sgpr

/// The high words of the flat addresses that stand for LDS and scratch.
inline constexpr uint32_t ldsAperture = 0x10000;
inline constexpr uint32_t scratchAperture = 0x20000;

/// Fields of the MODE register. A set denormal bit means that denormals are kept.
namespace mode {
enum : uint32_t {
  Rounding = 0xF,
  SingleDenormalInputs = 1 << 4,
  SingleDenormalResults = 1 << 5,
  OtherDenormalInputs = 1 << 6,
  OtherDenormalResults = 1 << 7,
  Denormals = 0xF0,
};
} // namespace mode

using Action = std::function<void(Wave &)>;

struct Instruction {
  /// Empty for most of the `Wait` kind: instructions run in order and memory answers at once.
  Action run;
  uint64_t address = 0;
  /// For `RuleChecker`.
  uint64_t concerns = 0;
  const Usage *usage = nullptr;
  InstructionKind kind = InstructionKind::Salu;
  Coherence coherence{};
};

/// Null if none of `function` starts at the address.
inline const Instruction *findInstruction(std::span<const Instruction> function, uint64_t address) {
  auto found = std::ranges::lower_bound(function, address, {}, &Instruction::address);
  return found != function.end() && found->address == address ? &*found : nullptr;
}

struct Wave {
  enum class State : uint8_t { Running, Preempted, AtBarrier, Ended };

  uint64_t pair(unsigned index) const { return sgprs[index] | uint64_t{sgprs[index + 1]} << 32; }
  void setPair(unsigned index, uint64_t value) {
    sgprs[index] = value;
    sgprs[index + 1] = value >> 32;
  }
  /// A scalar operand with one bit for each lane.
  uint64_t mask(unsigned index) const { return lanes == 32 ? sgprs[index] : pair(index); }
  void setMask(unsigned index, uint64_t value) {
    sgprs[index] = value;
    if (lanes == 64)
      sgprs[index + 1] = value >> 32;
  }
  uint64_t exec() const { return mask(sgpr::Exec); }
  uint64_t allLanes() const { return ~uint64_t{0} >> (maxLanes - lanes); }
  uint32_t *vgpr(unsigned index) const { return vgprs + index * lanes; }

  /// A wave that loops may be waiting for another, so jumps use up its turn.
  void jump(const Instruction *target) {
    next = target;
    if (--jumpsLeft == 0)
      state = State::Preempted;
  }
  /// Throws `Fault` for what is not simulated.
  void setMode(uint32_t value) {
    if (value & mode::Rounding)
      throw Fault{Fault::IllegalInstruction, "only rounding to nearest is simulated"};
    modeRegister = value;
    flushesDenormals = (value & mode::Denormals) != mode::Denormals;
  }

  const Instruction *current = nullptr;
  const Instruction *next = nullptr;
  /// Each register is a row of `lanes` words.
  uint32_t *vgprs = nullptr;
  unsigned lanes = 0;
  unsigned jumpsLeft = 0;
  State state = State::Running;
  bool flushesDenormals = false;
  uint32_t modeRegister = 0;
  std::array<uint32_t, sgpr::Count> sgprs{};
  Counters counters;

  /// Within the workgroup.
  unsigned index = 0;
  /// `scratchBytes` for each lane in turn.
  std::byte *scratch = nullptr;
  uint32_t scratchBytes = 0;
  Lds *lds = nullptr;
  GlobalMemory *memory = nullptr;
  RaceCheck *races = nullptr;
  DecodedCode *decoded = nullptr;
  /// Of the current instruction; null unless profiling.
  InstructionCost *cost = nullptr;
};

/// Calls `body` for every lane, in blocks of a fixed length that the compiler vectorises whole.
template <typename Body> [[gnu::always_inline]] inline void forLanes(unsigned lanes, Body body) {
  size_t block = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  do {
#pragma clang loop vectorize_width(8) interleave_count(4)
    for (size_t lane = 0; lane < 32; ++lane)
      body(block + lane);
    block += 32;
  } while (block < lanes);
}

template <typename Body> [[gnu::always_inline]] inline void forSetBits(uint64_t mask, Body body) {
  for (; mask; mask &= mask - 1)
    body(static_cast<unsigned>(std::countr_zero(mask)));
}

/// Eight lanes of a row, which need not be aligned.
inline __m256i loadEight(const uint32_t *row) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i *>(row));
}
inline void storeEight(uint32_t *row, __m256i value) {
  _mm256_storeu_si256(reinterpret_cast<__m256i *>(row), value);
}

/// Calls `body` for lanes 0, 8, 16 and so on.
template <typename Body> [[gnu::always_inline]] inline void forEights(unsigned lanes, Body body) {
  for (unsigned lane = 0; lane < 32; lane += 8)
    body(lane);
  if (lanes == 64)
    for (unsigned lane = 32; lane < 64; lane += 8)
      body(lane);
}

/// All ones in each of eight lanes whose bit is set in the low byte of `mask`.
inline __m256i spreadEight(uint64_t mask) {
  __m256i bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
  return _mm256_cmpeq_epi32(_mm256_set1_epi32(static_cast<int>(mask)) & bits, bits);
}

/// Copies the lanes of `mask` from one row to another.
[[gnu::always_inline]] inline void copyLanes(const Wave &wave, uint32_t *to, const uint32_t *from,
                                             uint64_t mask) {
  if (mask == wave.allLanes())
    return forEights(wave.lanes,
                     [&](unsigned lane) { storeEight(to + lane, loadEight(from + lane)); });
  forEights(wave.lanes, [&](unsigned lane) {
    storeEight(to + lane, _mm256_blendv_epi8(loadEight(to + lane), loadEight(from + lane),
                                             spreadEight(mask >> lane)));
  });
}

} // namespace hrx::sim
