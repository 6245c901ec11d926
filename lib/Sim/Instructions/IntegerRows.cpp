#include "Instructions/VectorRow.h"

namespace hrx::sim {
namespace {

Flagged<u32> withCarry(u32 a, u32 b, bool carry) {
  return {a + b + carry, carry ? b >= ~a : b > ~a};
}
Flagged<u32> withBorrow(u32 a, u32 b, bool borrow) {
  return {a - b - borrow, borrow ? a <= b : a < b};
}

u32 low24(u32 value) { return value & 0xFFFFFF; }
i64 product24(u32 a, u32 b) { return i64{signExtend(a, 24)} * signExtend(b, 24); }
u32 distance(u32 a, u32 b) { return a > b ? a - b : b - a; }

template <typename T> T min2(T a, T b) { return a < b ? a : b; }
template <typename T> T max2(T a, T b) { return a > b ? a : b; }
template <typename T> T min3(T a, T b, T c) { return min2(min2(a, b), c); }
template <typename T> T max3(T a, T b, T c) { return max2(max2(a, b), c); }
template <typename T> T med3(T a, T b, T c) { return max2(min2(a, b), min2(max2(a, b), c)); }
template <typename T> T minMax(T a, T b, T c) { return max2(min2(a, b), c); }
template <typename T> T maxMin(T a, T b, T c) { return min2(max2(a, b), c); }

u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (u32 at = 0; at < 32; at += 8) {
    u32 selector = selectors >> at & 0xFF;
    u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3);
    u32 sign = -((selector & 2 ? high : low) >> (selector & 1 ? 31 : 15) & 1);
    result |= ((selector < 8 ? byte : selector < 12 ? sign : -u32{selector > 12}) & 0xFF) << at;
  }
  return result;
}

/// Bits 0 and 1 of `signs` say whether the elements of `a` and `b` are signed.
template <u32 Width> i64 dot(u32 a, u32 b, u32 signs) {
  auto element = [](u32 bits, bool isSigned) -> i32 {
    return isSigned ? signExtend(bits, Width) : bits & lowBits(Width);
  };
  std::conditional_t<Width == 16, i64, i32> sum = 0;
#pragma unroll
  for (u32 at = 0; at < 32; at += Width)
    sum += decltype(sum){element(a >> at, signs & 1)} * element(b >> at, signs & 2);
  return sum;
}
template <u32 Width, typename T> constexpr VectorRow dotRow(const char *names) {
  constexpr u32 signs = std::is_signed_v<T> ? 3 : 0;
  return lane<[](u32 a, u32 b, T c) -> T { return dot<Width>(a, b, signs) + c; }>(names)
      .template clamped<[](u32 a, u32 b, T c) {
        return saturate<T>(dot<Width>(a, b, signs) + c);
      }>();
}
template <u32 Width> constexpr VectorRow mixedDotRow(const char *names) {
  return lane<[](u32 a, u32 b, i32 c, u32 signs) -> i32 { return dot<Width>(a, b, signs) + c; }>(
             names)
      .template clamped<[](u32 a, u32 b, i32 c, u32 signs) {
        return saturate<i32>(dot<Width>(a, b, signs) + c);
      }>();
}

u32 sumOfByteDistances(u32 a, u32 b, u32 sum) {
#pragma unroll
  for (u32 at = 0; at < 32; at += 8)
    sum += distance(a >> at & 0xFF, b >> at & 0xFF);
  return sum;
}

u32 lookUpBits(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
#pragma unroll
  for (u32 entry = 0; entry < 8; ++entry)
    result |=
        -(table >> entry & 1) & (entry & 4 ? a : ~a) & (entry & 2 ? b : ~b) & (entry & 1 ? c : ~c);
  return result;
}

// clang-format off
constexpr VectorRow rows[] = {
  lane<[](u32 a) { return a; }>("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32"),
  lane<[](u16 a) { return a; }>("v_mov_b16"),
  lane<[](u64 a) { return a; }>("v_mov_b64"),
  lane<[](u32 a, u32 b, bool pick) { return pick ? b : a; }>("v_cndmask_b32"),
  lane<[](u16 a, u16 b, bool pick) -> u16 { return pick ? b.value : a.value; }>("v_cndmask_b16"),

  lane<[](u32 a, u32 b) { return a + b; }>("v_add_nc_u32 v_add_u32")
      .clamped<[](u32 a, u32 b) { return a + std::min(b, ~a); }>(),
  lane<[](u32 a, u32 b) { return a - b; }>("v_sub_nc_u32 v_sub_u32")
      .clamped<[](u32 a, u32 b) { return a - std::min(a, b); }>(),
  lane<[](u32 a, u32 b) { return b - a; }>("v_subrev_nc_u32 v_subrev_u32")
      .clamped<[](u32 a, u32 b) { return b - std::min(a, b); }>(),
  lane<[](u32 a, u32 b) { return a + b; }>("v_add_nc_i32 v_add_i32")
      .clamped<[](i32 a, i32 b) { return saturate<i32>(i64{a} + b); }>(),
  lane<[](u32 a, u32 b) { return a - b; }>("v_sub_nc_i32 v_sub_i32")
      .clamped<[](i32 a, i32 b) { return saturate<i32>(i64{a} - b); }>(),
  lane<[](u32 a, u32 b) { return withCarry(a, b, false); }>("v_add_co_u32")
      .clamped<[](u32 a, u32 b) { return Flagged<u32>{a + std::min(b, ~a), b > ~a}; }>(),
  lane<[](u32 a, u32 b) { return withBorrow(a, b, false); }>("v_sub_co_u32")
      .clamped<[](u32 a, u32 b) { return Flagged<u32>{a - std::min(a, b), a < b}; }>(),
  lane<[](u32 a, u32 b) { return withBorrow(b, a, false); }>("v_subrev_co_u32"),
  lane<withCarry>("v_add_co_ci_u32 v_addc_co_u32"),
  lane<withBorrow>("v_sub_co_ci_u32 v_subb_co_u32"),
  lane<[](u32 a, u32 b, bool c) { return withBorrow(b, a, c); }>("v_subrev_co_ci_u32 v_subbrev_co_u32"),
  lane<[](u32 a, u32 b, u32 c) { return a + b + c; }>("v_add3_u32"),
  lane<[](u32 a, u32 b, u32 c) { return (a << b % 32) + c; }>("v_lshl_add_u32"),
  lane<[](u64 a, u32 b, u64 c) { return (a << b % 8) + c; }>("v_lshl_add_u64"),
  lane<[](u32 a, u32 b, u32 c) { return (a + b) << c % 32; }>("v_add_lshl_u32"),
  lane<[](u32 a, u32 b, u32 c) { return (a ^ b) + c; }>("v_xad_u32"),
  lane<[](u32 a, u32 b, u32 c) { return distance(a, b) + c; }>("v_sad_u32"),
  lane<[](u32 a, u32 b, u32 c) { return distance(a & 0xFFFF, b & 0xFFFF) + distance(a >> 16, b >> 16) + c; }>("v_sad_u16"),
  lane<sumOfByteDistances>("v_sad_u8"),

  lane<[](u32 a, u32 b) { return a * b; }>("v_mul_lo_u32"),
  lane<[](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }>("v_mul_hi_u32"),
  lane<[](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }>("v_mul_hi_i32"),
  lane<[](u32 a, u32 b) { return low24(a) * low24(b); }>("v_mul_u32_u24"),
  lane<[](u32 a, u32 b) -> u32 { return product24(a, b); }>("v_mul_i32_i24"),
  lane<[](u32 a, u32 b) -> u32 { return u64{low24(a)} * low24(b) >> 32; }>("v_mul_hi_u32_u24"),
  lane<[](u32 a, u32 b) -> u32 { return product24(a, b) >> 32; }>("v_mul_hi_i32_i24"),
  lane<[](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; }>("v_mad_u32_u24"),
  lane<[](u32 a, u32 b, u32 c) -> u32 { return product24(a, b) + c; }>("v_mad_i32_i24"),
  lane<[](u16 a, u16 b, u32 c) -> u32 { return a * b + c; }>("v_mad_u32_u16"),
  lane<[](i16 a, i16 b, u32 c) -> u32 { return a * b + c; }>("v_mad_i32_i16"),
  lane<[](u32 a, u32 b, u64 c) { return Flagged<u64>{u64{a} * b + c, u64{a} * b > ~c}; }>("v_mad_u64_u32 v_mad_co_u64_u32"),
  // The flag is bit 64 of the exact sum.
  lane<[](i32 a, i32 b, i64 c) { return Flagged<u64>{i64{a} * b + toBits(c), i64{a} * b < 0 ? c < -(i64{a} * b) : c < 0 && i64{a} * b + c < 0}; }>("v_mad_i64_i32 v_mad_co_i64_i32"),

  lane<[](u16 a, u16 b) -> u16 { return a + b; }>("v_add_nc_u16 v_add_u16 v_pk_add_u16")
      .clamped<[](u32 a, u32 b) { return std::min(a + b, 0xFFFFu); }>(),
  lane<[](u16 a, u16 b) -> u16 { return a - b; }>("v_sub_nc_u16 v_sub_u16 v_pk_sub_u16")
      .clamped<[](u32 a, u32 b) { return a - std::min(a, b); }>(),
  lane<[](u16 a, u16 b) -> u16 { return b - a; }>("v_subrev_u16"),
  lane<[](i16 a, i16 b) -> i16 { return a + b; }>("v_add_nc_i16 v_add_i16 v_pk_add_i16")
      .clamped<[](i32 a, i32 b) -> i32 { return saturate<int16_t>(a + b); }>(),
  lane<[](i16 a, i16 b) -> i16 { return a - b; }>("v_sub_nc_i16 v_sub_i16 v_pk_sub_i16")
      .clamped<[](i32 a, i32 b) -> i32 { return saturate<int16_t>(a - b); }>(),
  lane<[](u16 a, u16 b) -> u16 { return a * b; }>("v_mul_lo_u16 v_pk_mul_lo_u16"),
  lane<[](u16 a, u16 b, u16 c) -> u16 { return a * b + c; }>("v_mad_u16 v_mad_legacy_u16 v_pk_mad_u16")
      .clamped<[](u32 a, u32 b, u32 c) { return std::min(a * b + c, 0xFFFFu); }>(),
  lane<[](i16 a, i16 b, i16 c) -> i16 { return a * b + c; }>("v_mad_i16 v_mad_legacy_i16 v_pk_mad_i16")
      .clamped<[](i32 a, i32 b, i32 c) -> i32 { return saturate<int16_t>(a * b + c); }>(),

  lane<min2<u32>>("v_min_u32"), lane<min2<i32>>("v_min_i32"),
  lane<max2<u32>>("v_max_u32"), lane<max2<i32>>("v_max_i32"),
  lane<min2<u16>>("v_min_u16 v_pk_min_u16"), lane<min2<i16>>("v_min_i16 v_pk_min_i16"),
  lane<max2<u16>>("v_max_u16 v_pk_max_u16"), lane<max2<i16>>("v_max_i16 v_pk_max_i16"),
  lane<min3<u32>>("v_min3_u32"), lane<min3<i32>>("v_min3_i32"),
  lane<min3<u16>>("v_min3_u16"), lane<min3<i16>>("v_min3_i16"),
  lane<max3<u32>>("v_max3_u32"), lane<max3<i32>>("v_max3_i32"),
  lane<max3<u16>>("v_max3_u16"), lane<max3<i16>>("v_max3_i16"),
  lane<med3<u32>>("v_med3_u32"), lane<med3<i32>>("v_med3_i32"),
  lane<med3<u16>>("v_med3_u16"), lane<med3<i16>>("v_med3_i16"),
  lane<minMax<u32>>("v_minmax_u32"), lane<minMax<i32>>("v_minmax_i32"),
  lane<maxMin<u32>>("v_maxmin_u32"), lane<maxMin<i32>>("v_maxmin_i32"),

  lane<[](u32 a) { return ~a; }>("v_not_b32"),
  lane<[](u32 a, u32 b) { return a & b; }>("v_and_b32"),
  lane<[](u32 a, u32 b) { return a | b; }>("v_or_b32"),
  lane<[](u32 a, u32 b) { return a ^ b; }>("v_xor_b32"),
  lane<[](u32 a, u32 b) { return ~(a ^ b); }>("v_xnor_b32"),
  lane<[](u16 a) -> u16 { return ~a; }>("v_not_b16"),
  lane<[](u16 a, u16 b) -> u16 { return a & b; }>("v_and_b16"),
  lane<[](u16 a, u16 b) -> u16 { return a | b; }>("v_or_b16"),
  lane<[](u16 a, u16 b) -> u16 { return a ^ b; }>("v_xor_b16"),
  lane<[](u32 a, u32 b, u32 c) { return a | b | c; }>("v_or3_b32"),
  lane<[](u32 a, u32 b, u32 c) { return a ^ b ^ c; }>("v_xor3_b32"),
  lane<[](u32 a, u32 b, u32 c) { return (a & b) | c; }>("v_and_or_b32"),
  lane<[](u32 a, u32 b, u32 c) { return a << b % 32 | c; }>("v_lshl_or_b32"),
  lane<lookUpBits>("v_bitop3_b32"),
  lane<[](u16 a, u16 b, u16 c, u32 table) -> u16 { return lookUpBits(a, b, c, table); }>("v_bitop3_b16"),
  lane<[](u32 by, u32 a) { return a << by % 32; }>("v_lshlrev_b32"),
  lane<[](u32 by, u32 a) { return a >> by % 32; }>("v_lshrrev_b32"),
  lane<[](u32 by, i32 a) { return a >> by % 32; }>("v_ashrrev_i32"),
  lane<[](u32 by, u64 a) { return a << by % 64; }>("v_lshlrev_b64"),
  lane<[](u32 by, u64 a) { return a >> by % 64; }>("v_lshrrev_b64"),
  lane<[](u32 by, i64 a) { return a >> by % 64; }>("v_ashrrev_i64"),
  lane<[](u16 by, u16 a) -> u16 { return a << by % 16; }>("v_lshlrev_b16 v_pk_lshlrev_b16"),
  lane<[](u16 by, u16 a) -> u16 { return a >> by % 16; }>("v_lshrrev_b16 v_pk_lshrrev_b16"),
  lane<[](u16 by, i16 a) -> i16 { return a >> by % 16; }>("v_ashrrev_i16 v_pk_ashrrev_i16"),

  lane<[](u32 a, u32 at, u32 width) { return a >> at % 32 & lowBits(width); }>("v_bfe_u32"),
  lane<[](i32 a, u32 at, u32 width) { return signExtend(a >> at % 32, width % 32); }>("v_bfe_i32"),
  lane<[](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }>("v_bfi_b32"),
  lane<[](u32 width, u32 at) { return lowBits(width) << at % 32; }>("v_bfm_b32"),
  lane<[](u32 a, u32 b, u32 by) -> u32 { return (u64{a} << 32 | b) >> by % 32; }>("v_alignbit_b32"),
  lane<[](u32 a, u32 b, u32 by) -> u32 { return (u64{a} << 32 | b) >> 8 * (by % 4); }>("v_alignbyte_b32"),
  lane<permuteBytes>("v_perm_b32"),
  lane<[](u32 a) { return __builtin_bitreverse32(a); }>("v_bfrev_b32"),
  lane<[](u32 a, u32 b) { return std::popcount(a) + b; }>("v_bcnt_u32_b32"),
  lane<leadingZeros<u32>>("v_clz_i32_u32 v_ffbh_u32"),
  lane<trailingZeros<u32>>("v_ctz_i32_b32 v_ffbl_b32"),
  lane<leadingSignBits<i32>>("v_cls_i32 v_ffbh_i32"),

  lane<[](u16 a) -> u32 { return a; }>("v_cvt_u32_u16"),
  lane<[](i16 a) -> i32 { return a; }>("v_cvt_i32_i16"),
  lane<[](u32 a, u32 b) { return pack(saturate<uint16_t>(a), saturate<uint16_t>(b)); }>("v_cvt_pk_u16_u32"),
  lane<[](i32 a, i32 b) { return pack(saturate<int16_t>(a), saturate<int16_t>(b)); }>("v_cvt_pk_i16_i32"),
  lane<[](u32 a) -> u16 { return saturate<uint8_t>(signExtend(a, 16)) | saturate<uint8_t>(signExtend(a >> 16, 16)) << 8; }>("v_sat_pk_u8_i16"),
  lane<[](i32 a, i32 b, u32 by) -> u16 { return (saturate<int8_t>(a >> by % 32) & 0xFF) | saturate<int8_t>(b >> by % 32) << 8; }>("v_ashr_pk_i8_i32"),
  lane<[](i32 a, i32 b, u32 by) -> u16 { return saturate<uint8_t>(a >> by % 32) | saturate<uint8_t>(b >> by % 32) << 8; }>("v_ashr_pk_u8_i32"),

  dotRow<16, u32>("v_dot2_u32_u16"), dotRow<16, i32>("v_dot2_i32_i16 v_dot2c_i32_i16"),
  dotRow<8, u32>("v_dot4_u32_u8"), dotRow<8, i32>("v_dot4_i32_i8 v_dot4c_i32_i8"),
  dotRow<4, u32>("v_dot8_u32_u4"), dotRow<4, i32>("v_dot8_i32_i4 v_dot8c_i32_i4"),
  mixedDotRow<8>("v_dot4_i32_iu8"), mixedDotRow<4>("v_dot8_i32_iu4"),
};

constexpr VectorRow comparisons[] = {
  lane<compare<u16>>("u16"), lane<compare<i16>>("i16"), lane<compare<f16>>("f16"),
  lane<compare<u32>>("u32"), lane<compare<i32>>("i32"), lane<compare<f32>>("f32"),
  lane<compare<u64>>("u64"), lane<compare<i64>>("i64"), lane<compare<f64>>("f64"),
};
// clang-format on

} // namespace

std::span<const VectorRow> integerRows() { return rows; }
std::span<const VectorRow> comparisonRows() { return comparisons; }

} // namespace hrx::sim
