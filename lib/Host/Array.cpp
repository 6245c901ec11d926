#include "hrx/Host/Array.h"
#include "hrx/Artifact/ArgumentType.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <ostream>

namespace hrx::host {

// Where rows share a NumPy code, the first is what that code reads as.
static constexpr ElementType elementTypes[] = {
    {"i1", "b1", 1},  {"i8", "i1", 1},  {"i16", "i2", 2},  {"i32", "i4", 4},    {"i64", "i8", 8},
    {"u8", "u1", 1},  {"u16", "u2", 2}, {"u32", "u4", 4},  {"u64", "u8", 8},    {"f16", "f2", 2},
    {"f32", "f4", 4}, {"f64", "f8", 8}, {"bf16", "u2", 2}, {"f8E4M3", "u1", 1}, {"f8E5M2", "u1", 1},
};

static const ElementType *findBy(std::string_view ElementType::*field, std::string_view text) {
  const ElementType *found = std::ranges::find(elementTypes, text, field);
  return found == std::end(elementTypes) ? nullptr : found;
}

const ElementType *findElementType(std::string_view name) {
  return findBy(&ElementType::name, name);
}
const ElementType *findNumpyType(std::string_view code) {
  return findBy(&ElementType::numpyCode, code);
}

bool isMisread(const ElementType &given, const ElementType &used) {
  if (&given == &used || given.name == "u8")
    return false;
  if (given.name.starts_with('u'))
    return given.size != used.size && used.name != "i8";
  // A float that NumPy lacks may come as the bits of a signed integer too.
  bool takesIntegers = used.numpyCode[0] != 'f';
  bool isInteger = given.name.starts_with('i');
  return given.size != used.size || !(used.name == "i8" || (takesIntegers && isInteger));
}

Result<uint64_t> byteSize(const ElementType &type, std::span<const uint64_t> shape) {
  int64_t size = std::ranges::count(shape, 0) ? 0 : type.size;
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
                   joinText(elementTypes, ", ", &ElementType::name)};
  HRX_TRY(byteSize(*array.type, array.shape));
  return array;
}

std::string describeShapeAndType(const Array &array) {
  return joinText(array.shape, "", [](uint64_t extent) { return std::to_string(extent) + "x"; })
      .append(array.type->name);
}

std::string formatFloat(const ArgumentType &type, uint64_t bits) {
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
  const ElementType &type = *array.type;
  const ArgumentType *scalar = findArgumentType(type.name);
  uint64_t rowLength = array.shape.empty() ? 1 : array.shape.back();
  unsigned unusedBits = 64 - 8 * type.size;
  for (uint64_t i = 0; i < array.bytes.size() / type.size; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[i * type.size], type.size);
    if (!scalar)
      out << bits;
    else if (scalar->isInteger())
      out << (static_cast<int64_t>(bits << unusedBits) >> unusedBits);
    else
      out << formatFloat(*scalar, bits);
    out << ((i + 1) % rowLength == 0 ? '\n' : ' ');
  }
}

} // namespace hrx::host
