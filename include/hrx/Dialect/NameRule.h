// Which definition a name means, when several files have one.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <functional>

namespace hrx {

/// Keeps the definitions in the name's own file; else the public ones; else all. The name is
/// ambiguous if several remain.
template <typename Definition, typename IsOwn, typename IsPublic>
void keepMeant(llvm::SmallVectorImpl<Definition> &namesakes, IsOwn isOwn, IsPublic isPublic) {
  auto prefer = [&](auto isPreferred) {
    if (llvm::any_of(namesakes, isPreferred))
      llvm::erase_if(namesakes, std::not_fn(isPreferred));
  };
  prefer(isOwn);
  prefer(isPublic);
}

} // namespace hrx
