// `--report`, and the budgets on what it shows.
#pragma once

#include "Stages.h"

namespace hrx {

struct KernelReport {
  KernelEntry entry;
  unsigned spilledVgprs;
  unsigned spilledSgprs;
  Occupancy occupancy;
  InstructionMix instructions;
};

KernelReport measureKernel(const KernelEntry &entry, const KernelUsage &usage, const Chip &chip);

std::string formatReport(ArrayRef<KernelReport> kernels, ReportFormat format);

/// Reports each budget that the kernel exceeds, and warns of a spill.
LogicalResult checkBudget(const Budget &budget, const KernelEntry &entry, const KernelUsage &usage,
                          Location kernel);

} // namespace hrx
