#pragma once

#include "hrx/Support/Result.h"

#include <cstdint>
#include <string_view>

namespace hrx {

/// The whole of a file or pipe, or its first `maxBytes`. A failure names the path and the system's
/// reason.
Result<std::string> readWholeFile(const std::string &path, size_t maxBytes = SIZE_MAX);

inline constexpr size_t maxTextBytes = 16 << 20;

/// What a file is, such as "UTF-16", if it cannot be text in UTF-8; else empty.
std::string_view whatInsteadOfText(std::string_view contents);

/// UTF-8 text, without its byte-order mark. `kind` says what it should hold, for messages.
Result<std::string> readTextFile(const std::string &path, std::string_view kind);

} // namespace hrx
