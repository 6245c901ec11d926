// The one table of scalar types, for the compiler, the loader and the tools.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hrx {

struct DataType {
  enum Kind : uint8_t {
    /// `iN`, whose bits may be written as a signed or as an unsigned number.
    Signless,
    /// `uN`, which NumPy has and Loom does not.
    Unsigned,
    /// `index`, as wide as its slot.
    Index,
    /// `offset`, a count of bytes.
    Offset,
    Float,
    /// An argument may have this type, but it is no scalar and has no row in the table.
    Buffer,
  };

  std::string_view name;
  Kind kind;
  uint8_t bits;
  /// NumPy's kind and size, such as `f4`. A float that NumPy lacks is stored as its bits. Empty if
  /// an array cannot hold the type.
  std::string_view numpyCode;
  /// Floats only: the stored bits of the significand.
  uint8_t fractionBits = 0;
  /// Floats only. Without infinities, the top exponent holds numbers and one NaN.
  bool hasInfinity = true;

  bool isInteger() const { return kind != Buffer && kind != Float; }
  unsigned bytes() const { return (bits + 7) / 8; }
};

/// Of the rows that share a NumPy code, the first is what that code reads as.
std::span<const DataType> scalarTypes();

/// Null for an unknown name.
const DataType *findScalarType(std::string_view name);

/// The bits of the nearest value of a float type, ties to even. Too large a value becomes an
/// infinity, or NaN where the type has none.
uint64_t encodeFloat(const DataType &type, double value);

double decodeFloat(const DataType &type, uint64_t bits);

} // namespace hrx
