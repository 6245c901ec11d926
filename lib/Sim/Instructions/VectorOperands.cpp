#include "Instructions/VectorOperands.h"

namespace hrx::sim {
namespace {

/// Flushes the denormals of a row of values, as a row's function sees them.
void flush(u32 *values, Format format, unsigned lanes) {
  if (format != Format::F32 && format != Format::F16 && format != Format::F64)
    return;
  for (u32 &word : std::span(values, lanes)) {
    if (format == Format::F64)
      storeLane(&word, lanes, flushed(loadLane<f64>(&word, lanes)));
    else if (std::abs(fromBits<f32>(word)) < (format == Format::F16 ? 0x1p-14f : 0x1p-126f))
      word &= 0x8000'0000;
  }
}

template <typename T> T applyOutputModifiers(T value, f32 multiplier, bool clamps) {
  value *= multiplier;
  return !clamps ? value : value > 0 ? std::min(value, T{1}) : 0;
}

/// The source lane, or a negative number if there is none.
using LaneRule = int (*)(int lane, int amount);

// clang-format off
constexpr std::pair<const char *, LaneRule> laneRules[] = {
  {"row_shl", [](int lane, int by) { return lane % 16 + by < 16 ? lane + by : -1; }},
  {"row_shr", [](int lane, int by) { return lane % 16 >= by ? lane - by : -1; }},
  {"row_ror", [](int lane, int by) { return (lane & ~15) | ((lane - by) & 15); }},
  {"row_mirror", [](int lane, int) { return lane ^ 15; }},
  {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
  {"row_share", [](int lane, int which) { return (lane & ~15) | which; }},
  {"row_newbcast", [](int lane, int which) { return (lane & ~15) | which; }},
  {"row_xmask", [](int lane, int bits) { return lane ^ bits; }},
  {"row_bcast", [](int lane, int which) { return which == 15 ? (lane & ~15) - 1 : lane < 32 ? -1 : 31; }},
  {"wave_shl", [](int lane, int) { return lane < 63 ? lane + 1 : -1; }},
  {"wave_shr", [](int lane, int) { return lane - 1; }},
  {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
  {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
};
// clang-format on

} // namespace

VectorSource::VectorSource(const Term &term, Format format, BitField field, unsigned lanes)
    : format(format), offset(term.index * lanes), field(field) {
  u32 signBit = isNarrow(format) ? 0x8000 : 0x8000'0000;
  keptBits = term.isAbsolute ? ~signBit : ~0u;
  flippedBits = term.isNegated ? signBit : 0;
  bool isPlain = field.width == 32 && !isNarrow(format) && !term.isAbsolute && !term.isNegated;
  if (term.kind == Term::Vector) {
    route = isPlain ? Route::Register : Route::ConvertedRegister;
  } else if (format == Format::Flag) {
    route = Route::Mask;
    scalar = {term, Format::B64};
  } else {
    route = isPlain && !isWide(format) ? Route::Broadcast : Route::ConvertedScalar;
    scalar = {term, format};
  }
}

void VectorSource::negateHalves(unsigned halves) {
  flippedBits ^= pack(halves & 1 ? 0x8000 : 0, halves & 2 ? 0x8000 : 0);
  if (halves)
    route = route == Route::Register ? Route::ConvertedRegister : Route::ConvertedScalar;
}

const u32 *VectorSource::fetchAndConvert(const Wave &wave, OperandBuffer &buffer) const {
  unsigned lanes = wave.lanes;
  if (route == Route::ConvertedRegister)
    return convert(wave.vgprs + offset, lanes, buffer);
  u64 bits = scalar.read(wave);
  if (route == Route::Mask) {
    forEights(lanes,
              [&](unsigned lane) { storeEight(buffer.words + lane, spreadEight(bits >> lane)); });
    return buffer.words;
  }
  forEights(lanes, [&](unsigned lane) {
    storeEight(buffer.words + lane, _mm256_set1_epi32(bits));
    storeEight(buffer.words + lanes + lane, _mm256_set1_epi32(bits >> 32));
  });
  return convert(buffer.words, lanes, buffer);
}

const u32 *VectorSource::convert(const u32 *bits, unsigned lanes, OperandBuffer &buffer) const {
  __m256i kept = _mm256_set1_epi32(keptBits), flipped = _mm256_set1_epi32(flippedBits);
  u32 *out = buffer.words;
  if (isWide(format)) {
    forEights(lanes, [&](unsigned lane) {
      storeEight(out + lane, loadEight(bits + lane));
      storeEight(out + lanes + lane, (loadEight(bits + lanes + lane) & kept) ^ flipped);
    });
    return out;
  }
  __m256i up = _mm256_set1_epi32(32 - field.shift - field.width);
  __m256i down = _mm256_set1_epi32(32 - field.width);
  auto finishWith = [&, isSigned = field.isSigned](auto widen) {
    forEights(lanes, [&](unsigned lane) {
      __m256i top = _mm256_sllv_epi32(loadEight(bits + lane), up);
      __m256i part = isSigned ? _mm256_srav_epi32(top, down) : _mm256_srlv_epi32(top, down);
      storeEight(out + lane, widen((part & kept) ^ flipped));
    });
    return out;
  };
  switch (format) {
  case Format::F16:
    return finishWith([](__m256i part) {
      return _mm256_castps_si256(_mm256_cvtph_ps(
          _mm_packus_epi32(_mm256_castsi256_si128(part), _mm256_extracti128_si256(part, 1))));
    });
  case Format::BF16:
    return finishWith([](__m256i part) { return _mm256_slli_epi32(part, 16); });
  case Format::I16:
    return finishWith(
        [](__m256i part) { return _mm256_srai_epi32(_mm256_slli_epi32(part, 16), 16); });
  case Format::U16:
    return finishWith([](__m256i part) { return part & _mm256_set1_epi32(0xFFFF); });
  default:
    return finishWith([](__m256i part) { return part; });
  }
}

const u32 *VectorSource::flushDenormals(const Wave &wave, const u32 *values,
                                        OperandBuffer &buffer) const {
  if (wave.modeRegister &
      (format == Format::F32 ? mode::SingleDenormalInputs : mode::OtherDenormalInputs))
    return values;
  std::memmove(buffer.words, values, sizeof(u32) * wave.lanes * (1 + isWide(format)));
  flush(buffer.words, format, wave.lanes);
  return buffer.words;
}

void VectorDestination::convertAndWrite(Wave &wave, u32 *values, u64 mask) const {
  unsigned lanes = wave.lanes;
  if (clamps || multiplier != 1) {
    for (u32 &word : std::span(values, lanes)) {
      if (format == Format::F64)
        storeLane(&word, lanes,
                  applyOutputModifiers(loadLane<f64>(&word, lanes), multiplier, clamps));
      else
        word = toBits(applyOutputModifiers(fromBits<f32>(word), multiplier, clamps));
    }
  }
  if (!(wave.modeRegister &
        (format == Format::F32 ? mode::SingleDenormalResults : mode::OtherDenormalResults)))
    flush(values, format, lanes);

  if (format == Format::F16)
    forLanes(lanes, [=](size_t lane) { values[lane] = toHalf(fromBits<f32>(values[lane])); });
  else if (format == Format::BF16)
    forLanes(lanes, [=](size_t lane) { values[lane] = toBfloat(fromBits<f32>(values[lane])); });
  if (isScalar) {
    wave.sgprs[offset] = values[0];
    return;
  }

  u32 *row = wave.vgprs + offset;
  if (field.width < 32) {
    u32 fieldBits = lowBits(field.width) << field.shift;
    __m256i inside = _mm256_set1_epi32(fieldBits), shift = _mm256_set1_epi32(field.shift);
    __m256i outside = _mm256_set1_epi32(keepsOtherBits ? ~fieldBits : 0);
    forEights(lanes, [&](unsigned lane) {
      storeEight(values + lane, (_mm256_sllv_epi32(loadEight(values + lane), shift) & inside) |
                                    (loadEight(row + lane) & outside));
    });
  }
  copyLanes(wave, row, values, mask);
  if (isWide(format))
    copyLanes(wave, row + lanes, values + lanes, mask);
}

LanePermutation::LanePermutation(Statement &statement) {
  auto selectors = statement.takeList("dpp8");
  readsZero = statement.take("bound_ctrl") || !selectors.empty();
  readsInactive = statement.takeInteger("fi");
  if (selectors.empty())
    selectors = statement.takeList("quad_perm");
  LaneRule rule = nullptr;
  int amount = 0;
  for (auto [name, candidate] : laneRules) {
    if (auto value = statement.take(name)) {
      rule = candidate;
      value->getAsInteger(0, amount);
    }
  }
  if (!rule && selectors.empty())
    throw Unsupported{"unsupported DPP control"};

  i64 rows = statement.takeInteger("row_mask", 0xF),
      banks = statement.takeInteger("bank_mask", 0xF);
  for (unsigned lane = 0; lane < statement.context.lanes; ++lane) {
    size_t group = selectors.size();
    int source = rule ? rule(lane, amount) : lane - lane % group + selectors[lane % group];
    sourceLanes[lane] = std::max(source, 0);
    hasSource |= u64{source >= 0} << lane;
    enabled |= (rows >> lane / 16 & banks >> lane % 16 / 4 & u64{1}) << lane;
  }
}

u64 LanePermutation::gather(const Wave &wave, const u32 *from, u32 *to) const {
  u64 exec = wave.exec(), readable = hasSource;
  unsigned lanes = wave.lanes;
  if (!readsInactive && exec != wave.allLanes())
    for (unsigned lane = 0; lane < lanes; ++lane)
      readable &= ~((~exec >> sourceLanes[lane] & 1) << lane);
  for (unsigned lane = 0; lane < lanes; ++lane)
    to[lane] = from[sourceLanes[lane]];
  forSetBits(~readable & wave.allLanes(), [&](unsigned lane) { to[lane] = 0; });
  return exec & enabled & (readsZero ? ~u64{0} : readable);
}

} // namespace hrx::sim
