// Bounds-checked reads from a file that may be cut short or corrupt.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace hrx {

static_assert(std::endian::native == std::endian::little, "the file formats are little-endian");

inline std::optional<std::string_view> bytesAt(std::string_view file, uint64_t offset,
                                               uint64_t size) {
  if (offset > file.size() || size > file.size() - offset)
    return std::nullopt;
  return file.substr(offset, size);
}

template <typename T> std::optional<T> recordAt(std::string_view file, uint64_t offset) {
  std::optional<std::string_view> bytes = bytesAt(file, offset, sizeof(T));
  if (!bytes)
    return std::nullopt;
  T record;
  std::memcpy(&record, bytes->data(), bytes->size());
  return record;
}

} // namespace hrx
