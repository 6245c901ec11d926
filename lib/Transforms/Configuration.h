// The config values that a kernel or program is specialised for.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx {

class Configuration {
public:
  /// Takes the values that `loom-bind-config` has checked.
  explicit Configuration(ModuleOp module);

  /// Builds the value of a key. Null if it has none.
  Value build(Emitter &b, loom::ConfigGetOp get) const;
  Location declaration(loom::ConfigGetOp get) const;

private:
  llvm::StringMap<loom::ConfigOp> keys;
};

} // namespace hrx
