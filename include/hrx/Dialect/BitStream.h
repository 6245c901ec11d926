// An integer vector as one little-endian stream of bits, cut into fields of any width.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx {

/// The low `width` bits of each lane, zero- or sign-extended to `bits`.
Value extendField(Emitter &b, Value value, unsigned width, unsigned bits, bool isSigned);

/// The first fields of `stream`, one in each lane of `result`.
Value unpackFields(Emitter &b, Value stream, unsigned width, VectorType result, bool isSigned);

/// The low `width` bits of each lane of `fields`, which must fill `result` exactly.
Value packFields(Emitter &b, Value fields, unsigned width, VectorType result);

} // namespace hrx
