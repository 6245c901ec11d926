// The file that `--variants` names. docs/guides/variants.md describes it.
#pragma once

#include "hrx/Compiler/Compile.h"
#include "hrx/Support/Result.h"

namespace hrx {

/// In the file's order: at least one, and no two with the same key.
Result<std::vector<Variant>> readVariants(const std::string &path);

} // namespace hrx
