#pragma once

#include "hrx/Conversion/InstructionSet.h"

namespace hrx {

std::unique_ptr<InstructionSet> createAMDGPUInstructions(loom::KernelOp kernel, const Chip &chip,
                                                         Emitter &b);

} // namespace hrx
