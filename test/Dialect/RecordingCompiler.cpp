// Linked into a copy of hrxc in place of the cache, it lists the id of each diagnostic given.
#include "hrx/Driver/Cache.h"

#include <fstream>

namespace hrx {

Compilation compileWithCache(const Job &job, const CompileOptions &compiling, const CacheOptions &,
                             std::ostream &) {
  Compilation compilation = compile(job, compiling);
  std::ofstream list(std::getenv("HRX_TEST_EMITTED"), std::ios::app);
  for (const Message &message : compilation.diagnostics)
    list << message.id << '\n' << std::flush;
  return compilation;
}

} // namespace hrx
