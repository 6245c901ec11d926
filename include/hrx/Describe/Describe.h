// From specialised IR to the entries of a manifest. The IR is left as it was.
#pragma once

#include "hrx/Analysis/Fact.h"
#include "hrx/Artifact/Manifest.h"

namespace hrx {

ValueLimits toLimits(const Fact &fact);

/// A specialised kernel's entry in the manifest, but for what only the back end knows.
FailureOr<KernelEntry> describeKernel(loom::KernelOp kernel, bool isSanitized);

/// None unless the kernel is sanitized.
std::vector<SanitizerSite> describeSanitizerSites(loom::KernelOp kernel);

/// The programs must be resolved. `entries` are those of the module's kernels.
FailureOr<std::vector<ProgramEntry>> describePrograms(ModuleOp module,
                                                      ArrayRef<KernelEntry> entries);

} // namespace hrx
