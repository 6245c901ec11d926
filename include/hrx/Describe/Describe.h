// From specialised IR to the entries of a manifest.
#pragma once

#include "hrx/Analysis/Fact.h"
#include "hrx/Artifact/Manifest.h"

namespace hrx {

struct Condition;

ValueLimits toLimits(const Fact &fact);

/// A specialised kernel's entry in the manifest, but for what only the back end knows.
FailureOr<KernelEntry> describeKernel(loom::KernelOp kernel, bool isSanitized);

std::vector<Formula> describeBodyConditions(loom::KernelOp kernel, ArrayRef<Condition> conditions);

/// None unless the kernel is sanitized.
std::vector<SanitizerSite> describeSanitizerSites(loom::KernelOp kernel);

/// Takes the specialised programs out of the module. `entries` are those of its kernels.
FailureOr<std::vector<ProgramEntry>> extractPrograms(ModuleOp module,
                                                     ArrayRef<KernelEntry> entries);

} // namespace hrx
