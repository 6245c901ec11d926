// `--header`: a manifest as C. docs/reference/header.md describes the result, which users' code
// relies on.
#pragma once

#include "hrx/Artifact/Manifest.h"

namespace hrx {

/// Every name starts with `prefix`, made an identifier. `code` is embedded unless it is empty.
std::string writeHeader(const Manifest &manifest, std::string_view prefix, std::string_view code);

} // namespace hrx
