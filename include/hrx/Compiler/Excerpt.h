// Some records of a job's sources. A tool that compiles many kernels one at a time gives each
// compile only the records that it needs, and so does not pay for all the others every time.
#pragma once

#include "hrx/Compiler/Compile.h"
#include "hrx/Syntax/Lexer.h"
#include "hrx/Syntax/Source.h"

#include <optional>

namespace hrx {

/// It refers to what `readExpandedSources` gave. Messages point into the original files.
struct Excerpt {
  struct File {
    const SourceFile *original;
    const Source *expanded;
    /// Parts of all the tokens of `expanded`.
    std::vector<llvm::ArrayRef<Token>> records;
    /// Text that counts as part of this file when names are resolved.
    std::optional<SourceFile> appendix;
  };

  std::vector<File> files;
};

/// Compiles the excerpt in place of the job's sources.
Compilation compile(const Job &job, const Excerpt &excerpt);

} // namespace hrx
