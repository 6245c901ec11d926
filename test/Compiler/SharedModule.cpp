// Stands for a shared library that holds the compiler.
#include "hrx/Compiler/BuildId.h"

[[gnu::visibility("default")]] std::string_view buildIdInSharedModule() {
  return hrx::compilerBuildId();
}
