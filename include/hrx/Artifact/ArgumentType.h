// What can be said of an argument: its type, its limits and what happens to its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hrx {

/// What a kernel may do to a buffer. `Atomic` includes reading and writing.
enum class Access : uint8_t { None, Read, Write, ReadWrite, Atomic };

std::string_view accessName(Access access);

/// What doing both amounts to.
Access combine(Access a, Access b);

/// The values that an integer argument may take, beyond the limits of its type.
struct ValueLimits {
  std::optional<int64_t> min;
  std::optional<int64_t> max;
  int64_t multipleOf = 1;
};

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
