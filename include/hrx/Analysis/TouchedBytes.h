// The bytes of each buffer that a launch touches, and the alignment that its code assumes, in the
// manifest's formula language.
#pragma once

#include "hrx/Analysis/Fact.h"

namespace hrx {

/// The formulas are over the kernel's arguments, `gridNames` and the terms.
/// docs/reference/manifest.md gives the meaning of each part.
struct TouchedBytes {
  struct Range {
    std::string begin;
    std::string end;
    bool writes;
    bool noalias;
  };
  struct Alignment {
    uint64_t multipleOf;
    std::string offset;
    /// Empty for always.
    std::string condition;
  };
  struct Buffer {
    std::vector<Range> sure;
    /// Empty if nothing is known.
    std::vector<Range> may;
    std::vector<Alignment> alignments;
  };

  /// One for each argument.
  std::vector<Buffer> buffers;
  /// Empty if no formula reads the grid.
  std::vector<std::string> gridNames;
  /// A name and a formula.
  std::vector<std::pair<std::string, std::string>> terms;
};

/// The kernel must be specialised. `limits` are what the loader checks of each argument. If the
/// kernel will be sanitized, what the sanitizer reports with a source line is left to it.
TouchedBytes findTouchedBytes(loom::KernelOp kernel, ArrayRef<Fact> limits, bool isSanitized);

} // namespace hrx
