// Where a case's data comes from, and its files.
#include "Value.h"

#include "hrx/Host/ArrayFile.h"
#include "hrx/Support/Outputs.h"

#include <bit>
#include <filesystem>

namespace hrx::check {

Status generate(Value &value, const Fill &fill) {
  value.allocate();
  if (uint64_t bits = encode(*value.element, fill.value); bits != 0)
    for (uint64_t i = 0; i < value.count; ++i)
      value.set(i, bits);
  return {};
}

Status generate(Value &value, const Iota &iota) {
  value.allocate();
  const DataType &type = *value.element;
  for (uint64_t i = 0; i < value.count; ++i) {
    int64_t steps = int64_t(i) % iota.period;
    __int128 integer = iota.offset.integer + __int128(iota.step.integer) * steps;
    if (type.isInteger() && (integer != int64_t(integer) || !fits(type, int64_t(integer))))
      return Failure{"element " + std::to_string(i) + " of the sequence does not fit " +
                     std::string(type.name)};
    value.set(i,
              encode(type, {int64_t(integer), iota.offset.real + iota.step.real * double(steps)}));
  }
  return {};
}

namespace {
/// Blackman and Vigna's xoroshiro128**, seeded by SplitMix64: the generator that Loom specifies.
class RandomBits {
public:
  explicit RandomBits(uint64_t seed) : low(splitMix(seed, 1)), high(splitMix(seed, 2)) {}

  uint64_t next() {
    uint64_t result = std::rotl(low * 5, 7) * 9;
    uint64_t mixed = low ^ high;
    low = std::rotl(low, 24) ^ mixed ^ (mixed << 16);
    high = std::rotl(mixed, 37);
    return result;
  }

private:
  static uint64_t splitMix(uint64_t seed, uint64_t draw) {
    uint64_t bits = seed + draw * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t low, high;
};
} // namespace

Status generate(Value &value, const Uniform &uniform, uint64_t seed) {
  value.allocate();
  RandomBits random(seed);
  // Zero stands for all 2^64 values.
  uint64_t width = uint64_t(uniform.upper.integer) - uint64_t(uniform.lower.integer) + 1;
  for (uint64_t i = 0; i < value.count; ++i) {
    uint64_t bits = random.next();
    double fraction = double(bits >> 11) * 0x1p-53;
    value.set(i,
              encode(*value.element,
                     {int64_t(uniform.lower.integer + (width ? bits % width : bits)),
                      uniform.lower.real + fraction * (uniform.upper.real - uniform.lower.real)}));
  }
  return {};
}

Status generate(Value &value, const Alias &alias, const Value &whole) {
  if (alias.byteOffset + value.byteSize() > whole.byteSize())
    return Failure{"a view of " + std::to_string(value.byteSize()) + " bytes at offset " +
                   std::to_string(alias.byteOffset) + " does not fit in a tensor of " +
                   std::to_string(whole.byteSize())};
  value.storage = whole.storage;
  value.offset = whole.offset + alias.byteOffset;
  return {};
}

static const DataType &storedType(const DataType &type) {
  const DataType *stored = host::findElementType(type.name);
  return stored ? *stored : *host::findElementType("i64");
}

Status generate(Value &value, const ReadFile &file) {
  Result<host::ArrayFile> read =
      host::readArrayFile(host::ArraySource::parse(file.path), file.usualMember);
  HRX_TRY(read);
  if (read->isRaw)
    return Failure{file.path + ": this is neither a .npy file nor a .npz archive"};
  host::Array *array = &read->array;
  // Loom's integers are signless, and a float that NumPy lacks travels as an integer's bits.
  auto kind = [](const DataType &type) {
    return std::pair(type.numpyCode[0] == 'u' ? 'i' : type.numpyCode[0], type.bytes());
  };
  host::Array wanted{&storedType(*value.element), value.shape};
  if (kind(*array->type) != kind(*wanted.type) || array->shape != wanted.shape)
    return Failure{file.path + " holds " + describeShapeAndType(*array) + ", not " +
                   describeShapeAndType(wanted)};
  value.storage = std::make_shared<Storage>(std::move(array->bytes));
  return {};
}

Status writeArrayFile(const Value &value, const std::string &path, const std::string &name) {
  Result<std::string> contents = host::encodeArrayFile(
      {&storedType(*value.element), value.shape, std::string(value.data(), value.byteSize())}, path,
      name, host::ArrayFormat::Npy);
  HRX_TRY(contents);
  // If this fails then so does the write, which says why.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  OutputFile file{path, std::move(*contents)};
  return writeOutputs({&file, 1});
}

} // namespace hrx::check
