#pragma once

#include <string_view>

namespace hrx {

/// The linker's hash of the program or shared library that holds the compiler, and with it LLVM and
/// the maths library. Empty if it was linked without one.
std::string_view compilerBuildId();

} // namespace hrx
