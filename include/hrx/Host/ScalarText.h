#pragma once

#include "hrx/Support/Result.h"
#include "hrx/hrx.h"

#include <string_view>

namespace hrx::host {

/// Reads a value for an argument of a scalar type. An integer is decimal or `0x` hexadecimal, and
/// an `i1` may be `true` or `false`. A float is decimal, `inf`, `nan`, or `bits:` and its encoding.
/// The loader checks the range.
Result<hrx_value> parseScalar(std::string_view typeName, std::string_view text);

} // namespace hrx::host
