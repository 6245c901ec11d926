// Which bytes each address in a specialised program stands for.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

/// Places the parameters, adds what the views require, and leaves each address that a launch is
/// given in one of two forms, where `buffer` is an argument or a temporary:
///
///     advance(buffer, offset)                               all the rest of the buffer
///     window(advance(window(buffer, end), offset), size)    where a view set the end
///
/// An address that is chosen at run time stays as it is.
LogicalResult resolveRanges(loom::ProgramOp program);

} // namespace hrx
