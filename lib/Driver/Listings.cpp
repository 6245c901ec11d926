// `--list-targets` and `--list-ops`.
#include "hrx/Driver/Command.h"
#include "hrx/Syntax/Parse.h"
#include "hrx/Target/Chip.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx {

std::string listTargets() {
  std::string text;
  for (const Chip &chip : Chip::all())
    text += llvm::formatv("{0,-18}{1}\n", chip.name,
                          chip.isGeneric() ? "runs on every member of its family"
                                           : "member of " + chip.family.name.str());
  text.pop_back();
  return text;
}

std::string listOps() { return llvm::join(supportedOps(), "\n"); }

} // namespace hrx
