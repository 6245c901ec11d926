// The pipeline, and how it runs once for each target and variant.
#include "Report.h"
#include "Stages.h"

#include "hrx/Artifact/Selection.h"
#include "hrx/Compiler/Log.h"
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Import/Import.h"
#include "hrx/Transforms/FindBodyConditions.h"
#include "hrx/Transforms/LimitAlignments.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/ThreadPool.h"

#include <deque>

namespace hrx {

template <typename... Passes> static LogicalResult runPasses(ModuleOp module, Passes... passes) {
  PassManager manager(module.getContext());
  // The module is verified where it enters and where it leaves MLIR.
  manager.enableVerifier(false);
  (manager.addPass(std::move(passes)), ...);
  return manager.run(module);
}

static Job withVariant(const Job &job, const Variant &variant) {
  Job bound = job;
  for (const auto &[name, text] : variant.defines) {
    bound.lets.erase(name);
    bound.defines[name] = text;
  }
  for (const auto &[name, text] : variant.config)
    bound.config[name] = text;
  return bound;
}

/// Adds what only the back end knows, having checked that it laid the arguments out as the ABI
/// says.
static llvm::Error completeEntry(KernelEntry &entry, const KernelUsage &usage) {
  if (!llvm::equal(entry.args, usage.arguments, [](const KernelArgument &argument, auto slot) {
        return slot == std::pair(argument.offset, argument.size);
      }))
    return llvm::createStringError("the arguments of '" + entry.name +
                                   "' are not where the ABI puts them");
  entry.kernargSize = usage.kernargBytes;
  entry.resources = {usage.vgprs, usage.sgprs, usage.ldsBytes, usage.scratchBytes,
                     uint32_t(usage.code.size())};
  return llvm::Error::success();
}

namespace {
/// What a pipeline leaves behind.
struct Outcome {
  std::vector<std::string> messages;
  std::string output;
  Manifest manifest{HRX_VERSION, LLVM_VERSION_STRING};
  /// Among variants, an object file for each of the manifest's kernels.
  std::vector<std::string> code;
  std::vector<KernelReport> reports;
};

/// Compiles one variant for one target. It shares nothing, so a target's code cannot depend on
/// what else is compiled. The public methods are its stages, in order.
class Pipeline {
public:
  Pipeline(const Job &job, const Variant &variant, Outcome &outcome)
      : job(withVariant(job, variant)), key(variant.key()), outcome(outcome),
        printer(&context, outcome.messages) {
    context.printOpOnDiagnostic(false);
    context.loadDialect<loom::LoomDialect>();
  }

  /// All that does not depend on the target.
  LogicalResult read(const Excerpt *excerpt) {
    FailureOr<std::vector<Source>> sources =
        expandSources(job, placeholders, printer, &context, excerpt);
    if (failed(sources))
      return failure();
    llvm::raw_string_ostream out(outcome.output);
    if (job.emit == Emit::Loom) {
      for (const Source &source : *sources)
        out << source.text() << (source.text().ends_with("\n") ? "" : "\n");
      return success();
    }
    if (failed(parse(*sources)))
      return failure();
    if (job.emit == Emit::Mlir) {
      out << *program << '\n';
      return success();
    }
    // Neither needs the other, so the errors of both are given.
    bool isLinked = succeeded(runPasses(*program, createLink()));
    return success(succeeded(runPasses(*program, createBindConfig())) && isLinked);
  }

  bool isPastLimit() const { return printer.hasSeenLimit(); }

  FailureOr<SmallVector<TargetId>> targets() { return chooseTargets(job, *program); }

  /// Only the first call does anything.
  LogicalResult specialize(const TargetId &target) {
    if (!specialized)
      specialized = specializeAndDescribe(target);
    return *specialized;
  }

  LogicalResult optimize(const TargetId &target) {
    if (failed(specialize(target)) || failed(lower()))
      return failure();
    StageTimer timer("optimise");
    generator.emplace(target, job.withoutWorkarounds);
    return check(generator->optimize(*module));
  }

  /// In place of `generate`, for an object file that other variants will share.
  LogicalResult generateEachKernel() {
    StageTimer timer("generate");
    for (const KernelEntry &entry : outcome.manifest.kernels) {
      std::unique_ptr<llvm::Module> alone = isolateKernel(*module, entry.symbol);
      if (failed(check(generator->emit(*alone, CodeGenerator::Format::Object)
                           .moveInto(outcome.code.emplace_back()))))
        return failure();
    }
    return success();
  }

  /// From here on, this pipeline stands for the other variants of its target too.
  LogicalResult absorb(llvm::iterator_range<std::deque<Outcome>::iterator> others) {
    for (Outcome &other : others) {
      for (const KernelEntry &entry : other.manifest.kernels) {
        absorbedFrom[outcome.manifest.kernels.size()] = &other;
        outcome.manifest.kernels.push_back(entry);
      }
      llvm::append_range(outcome.manifest.programs, other.manifest.programs);
      llvm::move(other.code, std::back_inserter(outcome.code));
    }
    // Programs that launch nothing have no code to share.
    if (outcome.code.empty())
      return generate();
    return check(mergeVariants(outcome.manifest.kernels, outcome.code).moveInto(outcome.output));
  }

  LogicalResult generate() {
    StageTimer timer("generate");
    if (job.emit == Emit::Llvm) {
      llvm::raw_string_ostream(outcome.output) << *module;
      return success();
    }
    using enum CodeGenerator::Format;
    return check(generator->emit(*module, job.emit == Emit::Asm ? Assembly : Object)
                     .moveInto(outcome.output));
  }

  LogicalResult link(const Chip &chip) {
    StageTimer timer("link");
    llvm::StringMap<KernelUsage> usage;
    if (failed(check(readKernelUsage(outcome.output).moveInto(usage))))
      return failure();
    bool fitsBudget = true;
    for (auto [position, entry] : llvm::enumerate(outcome.manifest.kernels)) {
      // What is said of a kernel belongs to its own variant.
      llvm::scope_exit handOver([&, count = outcome.messages.size()] {
        if (Outcome *owner = absorbedFrom.lookup(position)) {
          llvm::append_range(owner->messages, llvm::drop_begin(outcome.messages, count));
          outcome.messages.resize(count);
        }
      });
      const KernelUsage &own = usage[entry.symbol];
      if (failed(check(completeEntry(entry, own))))
        return failure();
      fitsBudget &= succeeded(
          checkBudget(job.budget, entry, own,
                      kernelLocations.try_emplace(entry.name, firstKernel).first->second));
      if (job.report != ReportFormat::None)
        outcome.reports.push_back(measureKernel(entry, own, chip));
    }
    if (!fitsBudget)
      return failure();
    return check(
        linkCodeObject(outcome.output, manifestSectionName, writeManifest(outcome.manifest))
            .moveInto(outcome.output));
  }

private:
  LogicalResult parse(ArrayRef<Source> sources) {
    StageTimer timer("parse");
    program = ModuleOp::create(
        job.sources.empty()
            ? UnknownLoc::get(&context)
            : Location(FileLineColLoc::get(&context, job.sources.front().name, 1, 1)));
    NamedAttrList bindings;
    for (const auto &[name, text] : job.config)
      bindings.set(name, parseBinding(text, &context));
    if (!bindings.empty())
      (*program)->setAttr(loom::bindingsAttrName, bindings.getDictionary(&context));
    return success(succeeded(parseProgram(sources, *program, job.roots)) &&
                   succeeded(verify(*program)));
  }

  template <typename Options> Options selection(const Chip &chip) const {
    return {chip.name.str(), chip.family.name.str(), chip.family.defaultWaveSize,
            llvm::to_vector(job.roots)};
  }

  LogicalResult specializeAndDescribe(const TargetId &target) {
    StageTimer timer("specialise");
    const Chip &chip = *target.chip;
    if (job.retarget)
      retarget(*program, chip, withLaunchedKernels(*program, job.roots));
    SpecializeOptions keeping{.keepsFalsePromises = true, .keepsOpenPromises = job.sanitize};
    if (failed(runPasses(*program, createSelectPrograms(selection<SelectProgramsOptions>(chip)),
                         createSelectKernels(selection<SelectKernelsOptions>(chip)))))
      return failure();
    llvm::StringMap<std::vector<Condition>> promised = findBodyConditions(*program, job.sanitize);
    if (failed(runPasses(*program, createSpecialize(keeping), createDiagnoseFaults())))
      return failure();
    bool isValid = true;
    for (auto kernel : program->getOps<loom::KernelOp>()) {
      limitAlignments(kernel);
      FailureOr<KernelEntry> entry = describeKernel(kernel, job.sanitize);
      isValid &= succeeded(entry);
      if (failed(entry))
        continue;
      entry->target = target.name();
      entry->variant = key;
      entry->bodyConditions = describeBodyConditions(kernel, promised[entry->name]);
      kernelLocations[entry->name] = kernel.getLoc();
      outcome.manifest.kernels.push_back(std::move(*entry));
    }
    auto kernels = program->getOps<loom::KernelOp>();
    firstKernel = kernels.empty() ? program->getLoc() : (*kernels.begin()).getLoc();
    return success(isValid && succeeded(describePrograms(target)));
  }

  LogicalResult describePrograms(const TargetId &target) {
    Manifest &manifest = outcome.manifest;
    FailureOr<std::vector<ProgramEntry>> programs = extractPrograms(*program, manifest.kernels);
    if (failed(programs))
      return failure();
    manifest.programs = std::move(*programs);
    for (ProgramEntry &entry : manifest.programs) {
      entry.target = target.name();
      entry.variant = key;
    }
    if (manifest.kernels.empty() && manifest.programs.empty())
      return report(program->getLoc(), Diag::NoKernels);
    return success();
  }

  LogicalResult lower() {
    StageTimer timer("lower");
    if (failed(job.sanitize ? runPasses(*program, createSanitize())
                            : runPasses(*program, createWidenReductions(), createShapeLoops())))
      return failure();
    for (auto [entry, kernel] :
         llvm::zip(outcome.manifest.kernels, program->getOps<loom::KernelOp>()))
      entry.sanitizerSites = describeSanitizerSites(kernel);
    if (failed(runPasses(*program, createSpecialize(), createSimplifyArithmetic(),
                         createLowerMatrices(), createLowerCollectives(), createLowerViews(),
                         createFormAddresses(), createGuardEdges(), createNarrowIntegers(),
                         createLowerNumerics(), createLowerQueries(), createLowerMemory(),
                         createLowerToLLVM())) ||
        failed(verify(*program)))
      return failure();
    if (job.lineTables)
      addLineTables(*program);
    module = translateToLLVM(*program, llvmContext);
    return success(module != nullptr);
  }

  LogicalResult check(llvm::Error error) {
    if (!error)
      return success();
    handleAllErrors(
        std::move(error),
        [&](const MemoryExceeded &use) {
          report(kernelLocations.try_emplace(use.kernel, firstKernel).first->second,
                 Diag::LimitExceeded, use.message(), use.limit);
        },
        [&](const llvm::ErrorInfoBase &other) {
          report(firstKernel, Diag::BackEndFailure, other.message());
        });
    return failure();
  }

  const Job job;
  const VariantKey key;
  Outcome &outcome;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Placeholders placeholders;
  DiagnosticPrinter printer;
  OwningOpRef<ModuleOp> program;
  std::optional<LogicalResult> specialized;
  LocationAttr firstKernel;
  llvm::StringMap<LocationAttr> kernelLocations;
  /// The variants of the manifest's later kernels, by position.
  DenseMap<size_t, Outcome *> absorbedFrom;
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> module;
  std::optional<CodeGenerator> generator;
};

/// Runs the pipelines of a job. They are numbered by target, then by variant.
class Schedule {
public:
  Schedule(const Job &whole, unsigned threads, const Excerpt *excerpt)
      : job(whole), variants(std::exchange(job.variants, {})), threads(threads), excerpt(excerpt) {
    if (variants.empty())
      variants.emplace_back();
  }

  LogicalResult run(Compilation &result) {
    if (job.emit == Emit::Loom || job.emit == Emit::Mlir)
      return readOnly(result);

    Outcome &first = outcomes.emplace_back();
    auto scout = std::make_unique<Pipeline>(job, variants.front(), first);
    FailureOr<SmallVector<TargetId>> chosen;
    if (failed(scout->read(excerpt)) || failed(chosen = scout->targets()))
      return failure();
    targets = std::move(*chosen);
    outcomes.resize(targets.size() * variants.size());
    leaders.resize(targets.size());
    // Alone, so that a program that blows up does not do so on every core.
    if (failed(scout->specialize(targets.front())) && scout->isPastLimit())
      return failure();
    leaders.front() = std::move(scout);

    if (failed(inParallel(outcomes.size(), [&](size_t number) { return build(number); })) ||
        failed(inParallel(targets.size(), [&](size_t target) { return merge(target); })))
      return failure();
    // lld resets LLVM's global options, so it runs once no compile does.
    if (job.emit == Emit::Hsaco)
      for (auto [leader, target] : llvm::zip(leaders, targets))
        if (failed(leader->link(*target.chip)))
          return failure();
    package(result);
    return success();
  }

  /// Each message once. One that only some pipelines gave says which.
  std::string diagnostics() const {
    llvm::MapVector<StringRef, SmallVector<size_t>> givers;
    size_t count = std::min(outcomes.size() - 1, firstPastLimit) + 1;
    for (size_t number : llvm::seq(count))
      for (const std::string &message : outcomes[number].messages)
        givers[message].push_back(number);
    std::string text;
    for (const auto &[message, numbers] : givers) {
      text += message;
      if (numbers.size() < std::max(outcomes.size(), variants.size()))
        text +=
            "hrxc: note: in the build for " + describe(numbers.front()) +
            (numbers.size() > 1 ? ", and " + std::to_string(numbers.size() - 1) + " more" : "") +
            "\n";
    }
    return text;
  }

private:
  LogicalResult inParallel(size_t count, function_ref<LogicalResult(size_t)> task) const {
    if (count == 1 || threads == 1)
      return success(llvm::count_if(llvm::seq(count), [&](size_t n) { return failed(task(n)); }) ==
                     0);
    std::atomic<bool> allSucceeded = true;
    llvm::DefaultThreadPool pool(llvm::hardware_concurrency(threads));
    for (size_t number : llvm::seq(count))
      pool.async([&, number] {
        if (failed(task(number)))
          allSucceeded = false;
      });
    pool.wait();
    return success(allSucceeded);
  }

  LogicalResult readOnly(Compilation &result) {
    for (const Variant &variant : variants) {
      if (failed(Pipeline(job, variant, outcomes.emplace_back()).read(excerpt)))
        return failure();
      result.output += outcomes.back().output;
    }
    return success();
  }

  LogicalResult build(size_t number) {
    size_t target = number / variants.size(), variant = number % variants.size();
    if (std::lock_guard lock(mutex); number > firstPastLimit)
      return failure();
    std::unique_ptr<Pipeline> follower;
    std::unique_ptr<Pipeline> &pipeline = variant == 0 ? leaders[target] : follower;
    bool isRead = pipeline != nullptr;
    if (!isRead)
      pipeline = std::make_unique<Pipeline>(job, variants[variant], outcomes[number]);
    if ((isRead || succeeded(pipeline->read(excerpt))) &&
        succeeded(pipeline->optimize(targets[target])))
      return sharesCode() ? pipeline->generateEachKernel() : pipeline->generate();
    if (std::lock_guard lock(mutex); pipeline->isPastLimit())
      firstPastLimit = std::min(firstPastLimit, number);
    return failure();
  }

  bool sharesCode() const { return variants.size() > 1 && job.emit == Emit::Hsaco; }

  LogicalResult merge(size_t target) {
    auto own = outcomes.begin() + ptrdiff_t(target * variants.size());
    auto others = llvm::make_range(own + 1, own + ptrdiff_t(variants.size()));
    if (sharesCode())
      return leaders[target]->absorb(others);
    for (const Outcome &other : others)
      own->output += other.output;
    return success();
  }

  void package(Compilation &result) const {
    std::vector<BundleSlice> slices;
    Manifest manifest = Outcome().manifest;
    std::vector<KernelReport> reports;
    for (auto [number, target] : llvm::enumerate(targets)) {
      const Outcome &outcome = outcomes[number * variants.size()];
      slices.push_back({target.name(), outcome.output});
      llvm::append_range(manifest.kernels, outcome.manifest.kernels);
      llvm::append_range(manifest.programs, outcome.manifest.programs);
      llvm::append_range(reports, outcome.reports);
    }
    if (job.emit == Emit::Hsaco && slices.size() > 1)
      result.output = writeBundle(slices);
    else
      for (const BundleSlice &slice : slices)
        result.output += slice.bytes;
    if (job.emit != Emit::Hsaco)
      return;
    manifest.codeSha256 =
        llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(result.output)),
                    /*LowerCase=*/true);
    result.manifest = writeManifest(manifest);
    result.report = formatReport(reports, job.report);
  }

  std::string describe(size_t number) const {
    SmallVector<std::string> parts;
    if (targets.size() > 1)
      parts.push_back(targets[number / variants.size()].name());
    if (variants.size() > 1)
      parts.push_back(describeVariant(variants[number % variants.size()].key()));
    return llvm::join(parts, " and ");
  }

  /// Without its variants, which every pipeline would otherwise copy.
  Job job;
  std::vector<Variant> variants;
  const unsigned threads;
  const Excerpt *const excerpt;
  SmallVector<TargetId> targets;
  std::deque<Outcome> outcomes;
  /// For each target, the pipeline of its first variant. The others end with `build`.
  std::vector<std::unique_ptr<Pipeline>> leaders;
  std::mutex mutex;
  /// Later pipelines are not started. Those that have been are not heard, whatever the timing.
  size_t firstPastLimit = SIZE_MAX;
};
} // namespace

static Compilation runSchedule(Schedule schedule) {
  Compilation result;
  result.succeeded = succeeded(schedule.run(result));
  result.diagnostics = schedule.diagnostics();
  return result;
}

Compilation compile(const Job &job, unsigned threads) {
  return runSchedule({job, threads, nullptr});
}

Compilation compile(const Job &job, const Excerpt &excerpt) {
  return runSchedule({job, 0, &excerpt});
}

} // namespace hrx
