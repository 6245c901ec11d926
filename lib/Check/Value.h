// The scalars and tensors of a running case.
#pragma once

#include "Suite.h"

#include "hrx/Support/Result.h"
#include "hrx/hrx.hpp"

#include <span>

namespace hrx::check {

/// A signless integer takes its signed and its unsigned range.
bool fits(const DataType &type, int64_t value);
uint64_t encode(const DataType &type, Number number);
int64_t decodeInteger(const DataType &type, uint64_t bits);
std::string spellElement(const DataType &type, uint64_t bits);

/// Bytes that tensors may share. Between launches the host's copy is current.
struct Storage {
  std::string bytes;
  /// Null until a kernel needs it.
  Buffer buffer;
};

/// A scalar is a value of no axes.
struct Value {
  /// Without storage. Fails if the size overflows.
  static Result<Value> shaped(const DataType &element, std::vector<uint64_t> shape);
  static Value scalar(const DataType &element, uint64_t bits);

  void allocate();
  size_t elementSize() const { return (element->bits + 7) / 8; }
  uint64_t byteSize() const { return count * elementSize(); }
  char *data() const { return storage->bytes.data() + offset; }
  uint64_t at(uint64_t position) const;
  void set(uint64_t position, uint64_t bits) const;
  int64_t integer() const { return decodeInteger(*element, at(0)); }

  const DataType *element = nullptr;
  std::vector<uint64_t> shape;
  uint64_t count = 1;
  std::shared_ptr<Storage> storage;
  uint64_t offset = 0;
};

/// `[2, 3]`
std::string spellShape(std::span<const uint64_t> shape);

// Generators.cpp: each gives a `Value::shaped` its storage.
Status generate(Value &value, const Fill &fill);
Status generate(Value &value, const Iota &iota);
Status generate(Value &value, const Uniform &uniform, uint64_t seed);
Status generate(Value &value, const ReadFile &file);
Status generate(Value &value, const Alias &alias, const Value &whole);
/// As .npy, unless the path ends in `.npz`: then as the array `name` of an archive.
Status writeArrayFile(const Value &value, const std::string &path, const std::string &name);

/// Compare.cpp. A failure says how many elements differ, and shows the first few on further lines.
Status compare(const Value &actual, const Value &expected, const Comparison &comparison);

} // namespace hrx::check
