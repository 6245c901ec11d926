#include "hrx/Host/Array.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <ostream>

namespace hrx::host {

const DataType *findElementType(std::string_view name) {
  const DataType *type = findScalarType(name);
  return type && !type->numpyCode.empty() ? type : nullptr;
}

const DataType *findNumpyType(std::string_view code) {
  auto found = std::ranges::find(scalarTypes(), code, &DataType::numpyCode);
  return code.empty() || found == scalarTypes().end() ? nullptr : &*found;
}

static std::string listElementTypes() {
  std::vector<std::string_view> names;
  for (const DataType &type : scalarTypes())
    if (!type.numpyCode.empty())
      names.push_back(type.name);
  return joinText(names);
}

bool isMisread(const DataType &given, const DataType &used) {
  if (&given == &used || given.name == "u8")
    return false;
  if (given.kind == DataType::Unsigned)
    return given.bytes() != used.bytes() && used.name != "i8";
  // A float that NumPy lacks may come as the bits of a signed integer too.
  bool takesIntegers = used.numpyCode[0] != 'f';
  return given.bytes() != used.bytes() ||
         !(used.name == "i8" || (takesIntegers && given.isInteger()));
}

Result<uint64_t> byteSize(const DataType &type, std::span<const uint64_t> shape) {
  int64_t size = std::ranges::count(shape, 0) ? 0 : type.bytes();
  for (uint64_t extent : shape)
    if (__builtin_mul_overflow(size, extent, &size))
      return Failure{"the shape's size overflows 64 bits"};
  return size;
}

Result<Array> parseShapeAndType(std::string_view text) {
  Array array;
  const char *end = text.data() + text.size();
  const char *position = text.data();
  for (uint64_t extent = 0;;) {
    auto [next, error] = std::from_chars(position, end, extent);
    if (error != std::errc() || next == end || *next != 'x')
      break;
    array.shape.push_back(extent);
    position = next + 1;
  }
  array.type = findElementType({position, end});
  if (!array.type)
    return Failure{"'" + std::string(text) +
                   "' is not a shape and type such as 16x4xf32; the types are " +
                   listElementTypes()};
  HRX_TRY(byteSize(*array.type, array.shape));
  return array;
}

std::string describeShapeAndType(const Array &array) {
  return joinText(array.shape, "", [](uint64_t extent) { return std::to_string(extent) + "x"; })
      .append(array.type->name);
}

std::string formatFloat(const DataType &type, uint64_t bits) {
  double value = decodeFloat(type, bits);
  if (std::isnan(value))
    return "nan";
  char text[32];
  // Digits before the point are not rounded away where all of them would be printed anyway.
  double magnitude = std::fabs(value);
  int fewest = magnitude >= 1 && magnitude < 1e9 ? static_cast<int>(std::log10(magnitude)) + 1 : 1;
  for (int digits = fewest; digits < std::numeric_limits<double>::max_digits10; ++digits) {
    double rounded = value;
    std::from_chars(
        text, std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr,
        rounded);
    if (encodeFloat(type, rounded) == bits) {
      value = rounded;
      break;
    }
  }
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

void printElements(std::ostream &out, const Array &array) {
  const DataType &type = *array.type;
  uint64_t rowLength = array.shape.empty() ? 1 : array.shape.back();
  unsigned unusedBits = 64 - 8 * type.bytes();
  for (uint64_t i = 0; i < array.bytes.size() / type.bytes(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[i * type.bytes()], type.bytes());
    if (type.kind == DataType::Unsigned)
      out << bits;
    else if (type.isInteger())
      out << (static_cast<int64_t>(bits << unusedBits) >> unusedBits);
    else
      out << formatFloat(type, bits);
    out << ((i + 1) % rowLength == 0 ? '\n' : ' ');
  }
}

} // namespace hrx::host
