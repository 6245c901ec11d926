// `--report`, and the budgets on what it shows.
#pragma once

#include "hrx/Backend/Backend.h"
#include "hrx/Compiler/Compile.h"
#include "hrx/Dialect/Loom.h"

namespace hrx {

struct KernelReport {
  KernelEntry entry;
  std::optional<RegisterUsage> registers;
  std::optional<CodeProfile> profile;
};

/// What the back end does not know is a dash in the table, and has no key in JSON.
std::string formatReport(ArrayRef<KernelReport> kernels, ReportFormat format);

/// Reports each budget that the kernel exceeds, and warns of a spill.
LogicalResult checkBudget(const Budget &budget, const KernelEntry &entry, const KernelUsage &usage,
                          Location kernel);

} // namespace hrx
