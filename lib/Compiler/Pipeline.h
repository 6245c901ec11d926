// The stages that take one variant from text to a code object for one target.
#pragma once

#include "Report.h"
#include "Stages.h"

#include "hrx/Artifact/Selection.h"
#include "hrx/Compiler/PassOrder.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

#include <deque>

namespace hrx {

/// With the compiler's versions and no entries.
Manifest emptyManifest();

/// What a pipeline leaves behind.
struct Outcome {
  std::vector<Message> messages;
  std::string printedIr;
  std::string output;
  Manifest manifest = emptyManifest();
  /// Among variants, an object file for each of the manifest's kernels.
  std::vector<std::string> code;
  std::vector<KernelReport> reports;
};

/// Compiles one variant for one target. It shares nothing, so a target's code cannot depend on
/// what else is compiled. The public methods are its stages, in order.
class Pipeline {
public:
  Pipeline(const Job &job, const Variant &variant, const StageLog &log, Outcome &outcome);

  /// All that does not depend on the target.
  LogicalResult read(const Excerpt *excerpt);

  bool isPastLimit() const { return collector.hasSeenLimit(); }

  FailureOr<SmallVector<TargetId>> targets() { return chooseTargets(job, *module); }

  /// Only the first call does anything.
  LogicalResult specialize(const TargetId &target);

  LogicalResult optimize(const TargetId &target);

  /// In place of `generate`, for an object file that other variants will share.
  LogicalResult generateEachKernel();

  /// From here on, this pipeline stands for the other variants of its target too.
  LogicalResult absorb(llvm::iterator_range<std::deque<Outcome>::iterator> others);

  LogicalResult generate();

  LogicalResult link();

private:
  using AddPasses = void (*)(OpPassManager &, const PassOrderOptions &);

  LogicalResult parse(ArrayRef<Source> sources);

  LogicalResult runPasses(AddPasses addPasses);

  LogicalResult specializeAndDescribe(const TargetId &target);

  LogicalResult describe(const TargetId &target);

  LogicalResult lower();

  LogicalResult check(llvm::Error error);

  const Job job;
  const VariantKey key;
  const StageLog &log;
  Outcome &outcome;
  PassOrderOptions passOptions;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Placeholders placeholders;
  DiagnosticCollector collector;
  OwningOpRef<ModuleOp> module;
  std::optional<LogicalResult> specialized;
  LocationAttr firstKernel;
  llvm::StringMap<LocationAttr> kernelLocations;
  /// The variants of the manifest's later kernels, by position.
  DenseMap<size_t, Outcome *> absorbedFrom;
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> llvmModule;
  std::unique_ptr<Backend> backend;
};

} // namespace hrx
