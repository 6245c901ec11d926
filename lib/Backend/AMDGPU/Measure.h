// What can be read from an object file about its kernels.
#pragma once

#include "hrx/Backend/Backend.h"

namespace hrx {

/// By kernel symbol, from the metadata note. Each has its registers.
llvm::Expected<llvm::StringMap<KernelUsage>> readKernelUsage(llvm::StringRef object);

/// It is limited by `none`, `vgprs`, `sgprs`, `lds` or `workgroup_size`.
Occupancy estimateOccupancy(const Chip &chip, const KernelUsage &usage, unsigned waveSize,
                            unsigned workgroupItems);

InstructionCounts countInstructions(llvm::StringRef code, const Chip &chip, unsigned waveSize);

} // namespace hrx
