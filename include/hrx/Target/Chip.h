// The chip table. Lowering asks a chip what it can do, never what it is called.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace hrx {

enum class MatrixUnit : uint8_t { None, Wmma11 };

/// What all the chips of one family share.
struct Family {
  /// The generic target whose code runs on every member.
  llvm::StringLiteral name;
  unsigned defaultWaveSize;
  /// For one workgroup.
  unsigned ldsBytes;
  /// As the device maths library numbers the oldest member.
  unsigned isaVersion;
  MatrixUnit matrixUnit;
  /// `v_permlanex16`, and the DPP controls `row_xmask` and `row_share`.
  bool hasRowPermutes;
  /// Otherwise `ds_bpermute` treats a wave of 64 as two halves.
  bool bpermuteSpansWave64;
  /// Integer dot products in which each operand has its own signedness.
  bool hasMixedSignDot;
};

struct Chip {
  llvm::StringLiteral name;
  const Family &family;

  /// Null if there is no such chip or generic target.
  static const Chip *named(llvm::StringRef name);
  static llvm::ArrayRef<Chip> all();
  static const Chip &fallback();

  bool isGeneric() const { return name == family.name; }
};

} // namespace hrx
