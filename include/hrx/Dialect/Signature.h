// Loom's spelling of the types that have a shape.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx::loom {

/// Such as `view<[%n]x4xf32, %layout, align(2)>`. The last three parts may be empty or 0.
std::string spellShapedType(StringRef constructor, ArrayRef<std::string> extents, StringRef element,
                            StringRef layout, ArrayRef<int64_t> strides, unsigned alignment);

} // namespace hrx::loom
