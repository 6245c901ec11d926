// `--list-targets` and `--list-ops`.
#include "hrx/Driver/Command.h"
#include "hrx/Syntax/Parse.h"
#include "hrx/Target/Chip.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx {

std::string listTargets() {
  std::string text;
  for (const Chip &chip : Chip::all())
    text += llvm::formatv("{0,-17}{1,-9}wave{2}  {3,-27}{4}\n", chip.name, chip.family.architecture,
                          chip.family.defaultWaveSize,
                          chip.isGeneric()           ? "generic"
                          : chip.family.name.empty() ? "no generic target"
                                                     : "also runs " + chip.family.name.str(),
                          "only compiled");
  text.pop_back();
  return text;
}

std::string listOps() { return llvm::join(supportedOps(), "\n"); }

} // namespace hrx
