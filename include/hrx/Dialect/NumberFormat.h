// The number formats that a schema can name.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace hrx::loom {

/// How the bits of one field stand for a number.
struct NumberFormat {
  enum Kind : uint8_t {
    Signed,
    Unsigned,
    /// An integer stored with half of its range added.
    Excess,
    Ieee,
    BFloat,
    E4M3,
    E5M2,
    /// A power of two, or NaN if every bit is set.
    ExponentOnly,
    /// A small float whose every code is a number.
    Finite,
    /// A small float with NaN in place of negative zero.
    UnsignedZero,
    /// A small float whose top exponent is for infinities and NaNs, as in IEEE 754.
    SmallIeee,
  };
  Kind kind;
  unsigned bits;
  int fractionBits = 0;
  int bias = 0;

  bool isInteger() const { return kind <= Excess; }

  /// Nothing for a name that is not Loom's, or whose format hrxc cannot decode.
  static std::optional<NumberFormat> named(llvm::StringRef name);
  /// Whether Loom has a format of this name.
  static bool exists(llvm::StringRef name);
  /// For suggestions, so it leaves out the rare widths of integers.
  static llvm::SmallVector<llvm::StringRef> commonNames();
};

} // namespace hrx::loom
