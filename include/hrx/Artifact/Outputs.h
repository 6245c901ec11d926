#pragma once

#include "hrx/Artifact/Result.h"

#include <span>

namespace hrx {

struct OutputFile {
  std::string path;
  std::string contents;
};

/// Writes every file beside its place before renaming any, so a full disk or a kill leaves the old
/// ones whole. A device or a pipe is written directly.
Status writeOutputs(std::span<const OutputFile> files);

} // namespace hrx
