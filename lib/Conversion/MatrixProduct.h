// One matrix instruction, and what stands in for the options that it lacks.
#pragma once

#include "KernelLowering.h"

#include "hrx/Target/MatrixForms.h"

namespace hrx {

struct Factor {
  Value payload;
  ElementFormat format;
};

/// lhs x rhs + init. The payloads are those of `form`.
Value multiply(Emitter &b, const MatrixForm &form, const Factor &lhs, const Factor &rhs, Value init,
               bool saturate);

/// The same for MFMA's 16-bit floats, by way of its f32 instruction, which keeps subnormals.
Value multiplyAsSingles(Emitter &b, const MatrixForm &halves, Value lhs, Value rhs, Value init);

} // namespace hrx
