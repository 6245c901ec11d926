// The log that `--verbose` turns on. It keeps spdlog's headers out of other files.
#pragma once

#include "hrx/Compiler/Compile.h"

#include <ostream>

namespace hrx {

/// Writes a line for each stage, with its time and the process's peak memory so far.
StageLog makeVerboseLog(std::ostream &out);

} // namespace hrx
