// One matrix instruction, and what stands in for the options that it lacks.
#pragma once

#include "KernelLowering.h"
#include "MatrixForms.h"

namespace hrx {

struct Factor {
  Value payload;
  ElementFormat format;
};

/// lhs x rhs + init. The payloads are those of `form`.
Value multiply(Emitter &b, const MatrixForm &form, const Factor &lhs, const Factor &rhs, Value init,
               bool saturate);

} // namespace hrx
