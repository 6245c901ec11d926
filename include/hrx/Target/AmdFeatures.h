// The part of a chip's row that only AMD's back end reads.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace hrx {

/// What the waves on one SIMD compete for.
struct Simd {
  unsigned maxWaves;
  /// For waves of the default size: the registers in all, and in each block that a wave is given.
  unsigned vgprs;
  unsigned vgprBlock;
  /// 0 where each wave has its own.
  unsigned sgprs;
  /// Among four SIMDs.
  unsigned sharedLdsBytes;
};

struct AmdFeatures {
  Simd simd;
  /// Half as many VGPRs again as `simd` has.
  bool hasLargeRegisterFile = false;
  /// As the device maths library numbers the oldest member.
  unsigned isaVersion;
  /// `v_permlanex16`, and the DPP controls `row_xmask` and `row_share`.
  bool hasRowPermutes = false;
  /// Otherwise `ds_bpermute` treats a wave of 64 as two halves.
  bool bpermuteSpansWave64 = false;
  /// `v_permlane64`, which swaps those halves.
  bool hasHalfSwap = false;
  /// Integer dot products in which each operand has its own signedness.
  bool hasMixedSignDot = false;
  /// Dot products of pairs, into f32.
  bool hasF16Dot = false;
  bool hasBf16Dot = false;
  /// Its matrix and dot products of 16-bit floats take subnormals for zero.
  bool flushesHalfProducts = false;
  /// `v_pk_fma_f32` is reported to skip an addition now and then.
  bool hasFlawedPackedFma = false;
  /// A dual instruction can read too early if its halves take registers of one parity.
  bool hasFlawedDualIssue = false;
  /// In a wave of 64, no instruction can take fresh results from both sides of a change of EXEC.
  bool hasFlawedForwarding = false;
  /// A 64-bit shift reads a wrong count from the last register that its wave has.
  bool hasFlawedWideShift = false;
  /// An MFMA needs its addend for as long as it takes to write its result.
  bool readsAddendLate = false;
  /// For a generic target whose members need different wait states, the one that needs the most.
  llvm::StringLiteral longestWaitingMember = "";
};

} // namespace hrx
