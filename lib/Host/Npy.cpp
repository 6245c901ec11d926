// NumPy's .npy format: magic, version, header length, a Python dictionary, then the elements.
#include "hrx/Host/Array.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace hrx::host {

static constexpr std::string_view npyMagic = "\x93NUMPY";
static constexpr size_t lengthOffset = npyMagic.size() + 2;

static std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The rest of the header from the key's value on; empty without the key.
static std::string_view valueOf(std::string_view header, std::string_view key) {
  size_t found = header.find(key);
  return found == header.npos ? "" : skip(skip(header.substr(found + key.size()), "'\""), ": ");
}

static Result<std::vector<uint64_t>> parseShape(std::string_view text) {
  Failure malformed{"the .npy header has no valid shape"};
  if (!text.starts_with('('))
    return malformed;
  std::vector<uint64_t> shape;
  // Python 2 wrote long integers with an L.
  for (text = skip(text.substr(1), " "); !text.starts_with(')'); text = skip(text, "L, ")) {
    auto [next, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc())
      return malformed;
    text.remove_prefix(next - text.data());
  }
  return shape;
}

static std::string toRowMajor(const Array &array, std::string_view columnMajor) {
  size_t elementSize = array.type->bytes();
  std::string bytes(columnMajor.size(), 0);
  std::vector<uint64_t> extents;
  std::ranges::remove_copy(array.shape, std::back_inserter(extents), 1);
  for (uint64_t source = 0; source < bytes.size() / elementSize; ++source) {
    uint64_t destination = 0;
    uint64_t rest = source;
    for (uint64_t extent : extents) {
      destination = destination * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&bytes[destination * elementSize], &columnMajor[source * elementSize], elementSize);
  }
  return bytes;
}

bool startsAsNpy(std::string_view file) {
  if (!file.starts_with(npyMagic))
    return false;
  // A file that ends before its header is a .npy file that was cut short.
  std::string_view rest = file.substr(npyMagic.size());
  size_t brace = rest.starts_with('\1') ? 4 : 6;
  return rest.size() <= brace || (rest[1] == 0 && rest[brace] == '{');
}

static Result<std::string_view> findHeader(std::string_view file) {
  if (!file.starts_with(npyMagic) || file.size() < lengthOffset)
    return Failure{"the file does not start as a .npy file does"};
  unsigned version = static_cast<uint8_t>(file[npyMagic.size()]);
  if (version < 1 || version > 3)
    return Failure{".npy version " + std::to_string(version) + " is not supported"};
  size_t start = lengthOffset + (version == 1 ? 2 : 4);
  uint32_t length = 0;
  file.copy(reinterpret_cast<char *>(&length), start - lengthOffset, lengthOffset);
  if (start + length > file.size())
    return Failure{"the .npy file ends inside its header"};
  return file.substr(start, length);
}

Result<Array> decodeNpy(std::string_view file) {
  Result<std::string_view> header = findHeader(file);
  HRX_TRY(header);

  std::string_view dtype = valueOf(*header, "descr");
  if (dtype.starts_with('['))
    return Failure{"structured .npy types are not supported; pass the raw bytes instead"};
  dtype = skip(dtype, "'\"");
  dtype = dtype.substr(0, dtype.find_first_of("'\""));
  const DataType *type = findNumpyType(skip(dtype, "<>|="));
  if (!type)
    return Failure{"the .npy type '" + std::string(dtype) +
                   "' is not supported; use bool, an integer, or float16 to float64"};
  std::string_view order = valueOf(*header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    return Failure{"the .npy header has no valid fortran_order"};
  Result<std::vector<uint64_t>> shape = parseShape(valueOf(*header, "shape"));
  HRX_TRY(shape);

  Array array{.type = type, .shape = *shape};
  Result<uint64_t> size = byteSize(*type, *shape);
  HRX_TRY(size);
  std::string_view data = file.substr(header->data() + header->size() - file.data());
  if (data.size() != *size)
    return Failure{describeShapeAndType(array) + " takes " + std::to_string(*size) +
                   " bytes, but the .npy file holds " + std::to_string(data.size())};
  array.bytes = order.starts_with("True") ? toRowMajor(array, data) : std::string(data);
  if (dtype.starts_with('>'))
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += type->bytes())
      std::reverse(element, element + type->bytes());
  return array;
}

std::string encodeNpy(const Array &array) {
  constexpr size_t dataAlignment = 64;
  std::string header =
      "{'descr': '<" + std::string(array.type->numpyCode) +
      "', 'fortran_order': False, 'shape': (" +
      joinText(array.shape, " ", [](uint64_t extent) { return std::to_string(extent) + ","; }) +
      ")}";
  char version = header.size() + dataAlignment > UINT16_MAX ? 2 : 1;
  size_t lengthSize = version == 1 ? 2 : 4;
  header.append(dataAlignment - 1 - (lengthOffset + lengthSize + header.size()) % dataAlignment,
                ' ');
  header += '\n';

  uint64_t length = header.size();
  std::string file = std::string(npyMagic) + version + '\0';
  file.append(reinterpret_cast<const char *>(&length), lengthSize);
  return std::move(file) + header + array.bytes;
}

} // namespace hrx::host
