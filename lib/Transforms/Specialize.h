// What other passes use of specialisation.
#pragma once

#include "Configuration.h"
#include "Templates.h"

namespace hrx {

/// Unrolls and inlines all that a program's body holds, for the chip and wave size given.
/// `ops` counts towards a limit that programs share.
LogicalResult specializeProgram(loom::ProgramOp program, StringRef chip, unsigned subgroupSize,
                                const Callees &callees, const Configuration &config, int64_t &ops);

/// Specialises one kernel, and leaves in sight every use of a promise that is not proven.
LogicalResult specializeKeepingPromises(loom::KernelOp kernel, const Callees &callees,
                                        const Configuration &config, int64_t &ops);

} // namespace hrx
