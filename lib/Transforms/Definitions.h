// A name means the definition in its own file, or else the one in another.
#pragma once

#include "hrx/Dialect/Loom.h"
#include "hrx/Dialect/NameRule.h"

namespace hrx {

template <typename Op> class Definitions {
public:
  /// Linking tells namesakes apart by a `#` and their file's number.
  void add(Op definition) { byName[definition.getSymbol().split('#').first].push_back(definition); }

  /// Those that `name` may mean in `file`. Among other files' definitions, public ones come first.
  SmallVector<Op> find(StringRef name, unsigned file) const {
    SmallVector<Op> found = byName.lookup(name);
    keepMeant(
        found, [&](Op definition) { return definition.getFile() == file; },
        [](Op definition) { return definition->hasAttr("exported"); });
    return found;
  }

  llvm::StringMap<SmallVector<Op>> byName;
};

} // namespace hrx
