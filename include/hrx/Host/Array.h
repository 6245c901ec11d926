// Typed arrays on the host.
#pragma once

#include "hrx/Support/DataType.h"
#include "hrx/Support/Result.h"

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

namespace hrx::host {

/// Null unless an array can hold the type.
const DataType *findElementType(std::string_view name);
const DataType *findNumpyType(std::string_view code);

/// Whether code that uses memory as `used` would take these elements for other numbers. Bytes may
/// pack anything, and unsigned integers are the bits of any type of their size.
bool isMisread(const DataType &given, const DataType &used);

/// Row-major and little-endian.
struct Array {
  const DataType *type = nullptr;
  std::vector<uint64_t> shape;
  std::string bytes;
};

/// Fails on overflow.
Result<uint64_t> byteSize(const DataType &type, std::span<const uint64_t> shape);

/// An array without bytes, from text such as `16x4xf32`.
Result<Array> parseShapeAndType(std::string_view text);
std::string describeShapeAndType(const Array &array);

/// Whether the magic, the version and the start of the header are all there.
bool startsAsNpy(std::string_view file);
/// Converts from Fortran order and from big-endian.
Result<Array> decodeNpy(std::string_view file);
std::string encodeNpy(const Array &array);

/// With the fewest digits that identify it.
std::string formatFloat(const DataType &type, uint64_t bits);

/// One line for each innermost row.
void printElements(std::ostream &out, const Array &array);

} // namespace hrx::host
