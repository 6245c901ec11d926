#pragma once

#include <set>
#include <string>

namespace hrx {

/// Of the ways round faults in LLVM, which docs/contributing/workarounds.md describes.
std::set<std::string> workaroundNames();

} // namespace hrx
