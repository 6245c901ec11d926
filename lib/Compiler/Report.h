// `--report`, and the budgets on what it shows.
#pragma once

#include "hrx/Backend/Backend.h"
#include "hrx/Compiler/Compile.h"

#include "llvm/Support/LogicalResult.h"

namespace mlir {
class Location;
} // namespace mlir

namespace hrx {

struct KernelReport {
  KernelEntry entry;
  std::optional<RegisterUsage> registers;
  std::optional<CodeProfile> profile;
};

/// What the back end does not know is a dash in the table, and has no key in JSON.
std::string formatReport(llvm::ArrayRef<KernelReport> kernels, ReportFormat format);

/// Reports each budget that the kernel exceeds, and warns of a spill.
llvm::LogicalResult checkBudget(const Budget &budget, const KernelEntry &entry,
                                const KernelUsage &usage, mlir::Location kernel);

} // namespace hrx
