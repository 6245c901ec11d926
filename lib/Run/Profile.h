// `hrx-run --profile`.
#pragma once

#include "hrx/Host/Devices.h"

namespace hrx::run {

/// A table of what each source line cost in the dispatches since profiling began.
void printProfile(const host::SimulatorControls &simulator, std::ostream &out, std::ostream &notes);

} // namespace hrx::run
