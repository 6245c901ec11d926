// Typed arrays on the host.
#pragma once

#include "hrx/Artifact/ArgumentType.h"
#include "hrx/Support/Result.h"

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

namespace hrx::host {

struct ElementType {
  /// Loom's spelling, or `u8` to `u64` for NumPy's unsigned types.
  std::string_view name;
  /// NumPy's kind and size, such as `f4`. A float that NumPy lacks is stored as its bits.
  std::string_view numpyCode;
  uint8_t size;
};

/// Null for an unknown name.
const ElementType *findElementType(std::string_view name);
const ElementType *findNumpyType(std::string_view code);

/// Whether code that uses memory as `used` would take these elements for other numbers. Bytes may
/// pack anything, and unsigned integers are the bits of any type of their size.
bool isMisread(const ElementType &given, const ElementType &used);

/// Row-major and little-endian.
struct Array {
  const ElementType *type = nullptr;
  std::vector<uint64_t> shape;
  std::string bytes;
};

/// Fails on overflow.
Result<uint64_t> byteSize(const ElementType &type, std::span<const uint64_t> shape);

/// An array without bytes, from text such as `16x4xf32`.
Result<Array> parseShapeAndType(std::string_view text);
std::string describeShapeAndType(const Array &array);

/// Whether the magic, the version and the start of the header are all there.
bool startsAsNpy(std::string_view file);
/// Converts from Fortran order and from big-endian.
Result<Array> decodeNpy(std::string_view file);
std::string encodeNpy(const Array &array);

/// With the fewest digits that identify it.
std::string formatFloat(const ArgumentType &type, uint64_t bits);

/// One line for each innermost row.
void printElements(std::ostream &out, const Array &array);

} // namespace hrx::host
