// The passes, for a tool that has none of MLIR's headers.
#pragma once

#include <set>
#include <string>

namespace hrx {

/// Of every pass that some job runs.
std::set<std::string> passNames();

} // namespace hrx
