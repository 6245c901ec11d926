#pragma once

#include "Step.h"

namespace hrx::einsum {

/// A sum of products as contractions of two operands at a time, where that is less work than
/// `whole` is. All but the last step write a temporary of the compute type.
std::vector<Step> orderContraction(const Step &whole);

} // namespace hrx::einsum
