// What can be said of an argument: its type, its limits and what happens to its bytes.
#pragma once

#include "hrx/Support/DataType.h"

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

/// `buffer`, or one of Loom's scalar types. Null for a name that this release does not know.
const DataType *findArgumentType(std::string_view name);

} // namespace hrx
