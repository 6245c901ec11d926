// The stages that `compile` strings together.
#pragma once

#include "DiagnosticPrinter.h"

#include "hrx/Artifact/Manifest.h"
#include "hrx/Driver/Compile.h"
#include "hrx/Syntax/Source.h"
#include "hrx/Target/CodeGen.h"

namespace hrx {

/// Fills the placeholders of each source. `placeholders` must outlive the printer's last use.
FailureOr<std::vector<Source>> expandSources(const Job &job, Placeholders &placeholders,
                                             DiagnosticPrinter &printer, MLIRContext *context);

/// A specialised kernel's entry in the manifest, but for what only the back end knows.
FailureOr<KernelEntry> describeKernel(loom::KernelOp kernel);

/// Adds the rest, having checked that the back end laid the arguments out as the ABI says.
llvm::Error completeEntry(KernelEntry &entry, const KernelUsage &usage);

} // namespace hrx
