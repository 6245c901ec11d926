#include "Value.h"

#include "hrx/Host/Array.h"
#include "hrx/Support/Join.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace hrx::check {

bool fits(const DataType &type, int64_t value) {
  if (type.kind == DataType::Offset || type.bits == 1)
    return value >= 0 && llvm::isUIntN(type.bits, value);
  return llvm::isIntN(type.bits, value) || llvm::isUIntN(type.bits, value);
}

uint64_t encode(const DataType &type, Number number) {
  if (type.isInteger())
    return number.integer & llvm::maxUIntN(type.bits);
  uint64_t bits = encodeFloat(type, number.real);
  // As a constant in a kernel does, a format without infinities saturates: NaN is the next code up.
  bool overflowed = std::isnan(decodeFloat(type, bits)) && !std::isnan(number.real);
  return overflowed ? bits - 1 : bits;
}

int64_t decodeInteger(const DataType &type, uint64_t bits) {
  return type.bits == 1 ? int64_t(bits) : llvm::SignExtend64(bits, type.bits);
}

std::string spellElement(const DataType &type, uint64_t bits) {
  return type.isInteger() ? std::to_string(decodeInteger(type, bits))
                          : host::formatFloat(type, bits);
}

std::string spellShape(std::span<const uint64_t> shape) {
  return "[" + joinText(shape, ", ", [](uint64_t extent) { return std::to_string(extent); }) + "]";
}

Result<Value> Value::shaped(const DataType &element, std::vector<uint64_t> shape) {
  Value value{&element, std::move(shape)};
  Result<uint64_t> size = host::byteSize(element, value.shape);
  HRX_TRY(size);
  value.count = *size / value.elementSize();
  return value;
}

Value Value::scalar(const DataType &element, uint64_t bits) {
  Value value{&element};
  value.allocate();
  value.set(0, bits);
  return value;
}

void Value::allocate() {
  storage = std::make_shared<Storage>();
  storage->bytes.resize(byteSize());
}

uint64_t Value::at(uint64_t position) const {
  uint64_t bits = 0;
  std::memcpy(&bits, data() + position * elementSize(), elementSize());
  return bits;
}

void Value::set(uint64_t position, uint64_t bits) const {
  std::memcpy(data() + position * elementSize(), &bits, elementSize());
}

} // namespace hrx::check
