// The steps of a `Pipeline` that have files of their own.
#pragma once

#include "DiagnosticCollector.h"

#include "hrx/Backend/Backend.h"
#include "hrx/Compiler/Excerpt.h"
#include "hrx/Conversion/Passes.h"
#include "hrx/Describe/Describe.h"
#include "hrx/Syntax/Source.h"

namespace hrx {

/// Fills the placeholders of each source. `placeholders` must outlive the collector's last use.
FailureOr<std::vector<Source>> expandSources(const Job &job, Placeholders &placeholders,
                                             DiagnosticCollector &collector, MLIRContext *context,
                                             const Excerpt *excerpt = nullptr);

/// In place of the expanded sources.
std::vector<Source> copyExcerpt(const Excerpt &excerpt, DiagnosticCollector &collector,
                                MLIRContext *context);

/// Those asked for; else those that the kernels name; else those of any target record.
FailureOr<SmallVector<TargetId>> chooseTargets(const Job &job, ModuleOp module);

/// A module that has only this kernel and what it uses.
std::unique_ptr<llvm::Module> isolateKernel(const llvm::Module &module, StringRef symbol);

/// One object from those of the entries, which hold a kernel each. Sets the entries' symbols.
llvm::Expected<std::string> mergeVariants(const Backend &backend,
                                          MutableArrayRef<KernelEntry> entries,
                                          ArrayRef<std::string> code);

} // namespace hrx
