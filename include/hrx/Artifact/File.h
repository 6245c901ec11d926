#pragma once

#include "hrx/Artifact/Result.h"

namespace hrx {

/// The whole of a file or pipe. A failure names the path and the system's reason.
Result<std::string> readWholeFile(const std::string &path);

} // namespace hrx
