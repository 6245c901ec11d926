// Converts between numbers and their codes in a schema's format.
#pragma once

#include "Numerics.h"

#include "hrx/Dialect/NumberFormat.h"

namespace hrx {

using Format = loom::NumberFormat;

/// The narrowest integer type that holds a field.
unsigned carrierBits(Format format);

/// The numbers that `codes` stand for, as `element`.
Value valuesOfCodes(Emitter &b, Value codes, Format format, Type element);

/// The inverse of `valuesOfCodes`, rounding to nearest even.
Value codesOfValues(Emitter &b, Value values, Format format);

} // namespace hrx
