// The types that a kernel argument can have.
#pragma once

#include <cstdint>
#include <string_view>

namespace hrx {

struct ArgumentType {
  enum Kind : uint8_t {
    Buffer,
    /// `iN`, whose bits may be written as a signed or as an unsigned number.
    Signless,
    /// `index`, as wide as its slot.
    Index,
    /// `offset`, a count of bytes.
    Offset,
    Float,
  };

  std::string_view name;
  Kind kind;
  uint8_t bits;
  /// Floats only: the stored bits of the significand.
  uint8_t fractionBits = 0;
  /// Floats only. Without infinities, the top exponent holds numbers and one NaN.
  bool hasInfinity = true;

  bool isInteger() const { return kind != Buffer && kind != Float; }
};

/// Null for a name that this release does not know.
const ArgumentType *findArgumentType(std::string_view name);

/// The bits of the nearest value of a float type, ties to even. Too large a value becomes an
/// infinity, or NaN where the type has none.
uint64_t encodeFloat(const ArgumentType &type, double value);

double decodeFloat(const ArgumentType &type, uint64_t bits);

} // namespace hrx
