// A folder of finished compilations, which any number of processes may share.
#pragma once

#include "hrx/Compiler/Compile.h"

#include <cstdint>
#include <ostream>

namespace hrx {

struct CacheOptions {
  /// If empty, there is no cache.
  std::string directory;
  uint64_t maxBytes = uint64_t{1} << 30;
};

/// Gives what `compile` would. Trouble with the cache itself is only a warning in `messages`.
Compilation compileWithCache(const Job &job, const CompileOptions &compiling,
                             const CacheOptions &options, std::ostream &messages);

} // namespace hrx
