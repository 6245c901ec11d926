// A view that is given another type must have the strides that this type implies.
#pragma once

#include "Parser.h"

namespace hrx {

/// The address of `view`, spoiled unless its strides are those of `refined`.
Value promiseStrides(Parser &p, const Operand &view, const Operand &refined);

} // namespace hrx
