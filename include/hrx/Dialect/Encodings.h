// Encoding attributes: a dictionary of a `family` and its `parameters`.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx::loom {

/// The strides of a layout, none if it is dense; nothing if the encoding is not a layout.
std::optional<SmallVector<int64_t>> layoutStrides(DictionaryAttr encoding);

/// The encoding as a value: a `loom.layout` or a `loom.schema`. Null if `encoding` is none.
/// A schema gets today's name for its family, and the parameters that the name implies.
Value buildEncoding(Emitter &b, Attribute encoding);

} // namespace hrx::loom
