#pragma once

#include "hrx/Einsum/Plan.h"
#include "hrx/hrx.h"

#include <span>

namespace hrx::einsum {

/// Checks the arguments against the plan, and adds its kernel or program to `graph`. Throws
/// `hrx::Error`.
void record(hrx_graph *graph, const Plan &plan, hrx_module *module,
            std::span<const hrx_value> arguments);

} // namespace hrx::einsum
