// The files through which a build system talks to a compiler.
#pragma once

#include "hrx/Support/Result.h"

#include <functional>
#include <span>
#include <vector>

namespace hrx {

/// Replaces each `@PATH` with the arguments in that file, and adds the paths to `filesRead`. The
/// value of a flag stays as it is, because Loom's symbols start with `@` too.
Result<std::vector<std::string>>
expandResponseFiles(std::span<const std::string> arguments,
                    const std::function<bool(const std::string &flag)> &takesValue,
                    std::vector<std::string> &filesRead);

/// A rule that Make and Ninja both read. It fails for a path that they would take for syntax.
Result<std::string> writeDepfile(const std::string &output, std::span<const std::string> inputs);

} // namespace hrx
