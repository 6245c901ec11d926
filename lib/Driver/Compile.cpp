// The pipeline.
#include "Stages.h"

#include "hrx/Artifact/CodeObject.h"
#include "hrx/Conversion/Passes.h"
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Driver/Log.h"
#include "hrx/Syntax/Parse.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SHA256.h"

namespace hrx {

template <typename... Passes> static LogicalResult runPasses(ModuleOp module, Passes... passes) {
  PassManager manager(module.getContext());
  // The module is verified where it enters and where it leaves MLIR.
  manager.enableVerifier(false);
  (manager.addPass(std::move(passes)), ...);
  return manager.run(module);
}

namespace {
class Pipeline {
public:
  Pipeline(const Job &job, Compilation &result)
      : job(job), result(result), printer(&context, result.diagnostics) {
    context.printOpOnDiagnostic(false);
    context.loadDialect<loom::LoomDialect>();
  }

  LogicalResult run() {
    FailureOr<std::vector<Source>> sources = expandSources(job, placeholders, printer, &context);
    if (failed(sources))
      return failure();
    if (job.emit == Emit::Loom) {
      for (const Source &source : *sources)
        result.output.append(source.text()).append(source.text().ends_with("\n") ? "" : "\n");
      return success();
    }

    OwningOpRef<ModuleOp> program = parse(*sources);
    if (!program)
      return failure();
    if (job.emit == Emit::Mlir) {
      llvm::raw_string_ostream(result.output) << *program << '\n';
      return success();
    }

    FailureOr<SmallVector<const Chip *, 4>> chips;
    if (failed(runPasses(*program, createLink(), createBindConfig())) ||
        failed(chips = chooseChips(*program)))
      return failure();
    std::vector<std::string> outputs;
    for (const Chip *chip : *chips) {
      OwningOpRef<ModuleOp> own = chip == chips->back() ? program.release() : program->clone();
      FailureOr<std::string> output = compileFor(*chip, *own);
      if (failed(output))
        return failure();
      outputs.push_back(std::move(*output));
    }
    package(*chips, outputs);
    return success();
  }

private:
  OwningOpRef<ModuleOp> parse(ArrayRef<Source> sources) {
    StageTimer timer("parse");
    OwningOpRef<ModuleOp> program = ModuleOp::create(
        sources.empty() ? UnknownLoc::get(&context)
                        : Location(FileLineColLoc::get(&context, job.sources.front().name, 1, 1)));
    NamedAttrList bindings;
    for (const auto &[key, text] : job.config)
      bindings.set(key, parseBinding(text, &context));
    if (!bindings.empty())
      (*program)->setAttr(loom::bindingsAttrName, bindings.getDictionary(&context));
    if (failed(parseProgram(sources, *program)) || failed(verify(*program)))
      return nullptr;
    return program;
  }

  /// Those asked for; else those that the kernels name; else those of any target record.
  FailureOr<SmallVector<const Chip *, 4>> chooseChips(ModuleOp program) {
    llvm::SmallSetVector<const Chip *, 4> chips;
    auto add = [&](StringRef name, Location location) -> LogicalResult {
      if (const Chip *chip = Chip::named(name))
        return chips.insert(chip), success();
      auto known =
          llvm::map_to_vector(Chip::all(), [](const Chip &chip) -> StringRef { return chip.name; });
      return report(location, Diag::UnknownTarget, name, suggestion(name, known));
    };
    for (const std::string &name : job.targets)
      if (failed(add(name, UnknownLoc::get(&context))))
        return failure();
    if (!chips.empty())
      return chips.takeVector();

    loom::KernelOp foreign;
    for (auto kernel : program.getOps<loom::KernelOp>()) {
      if (!kernel.getChip() || !isRequested(kernel, job.roots))
        continue;
      if (const Chip *chip = Chip::named(*kernel.getChip()))
        chips.insert(chip);
      else
        foreign = kernel;
    }
    if (chips.empty() && foreign && failed(add(*foreign.getChip(), foreign.getLoc())))
      return failure();
    if (chips.empty())
      for (auto target : program.getOps<loom::TargetOp>())
        if (const Chip *chip = Chip::named(target.getChip()))
          chips.insert(chip);
    if (chips.empty())
      chips.insert(&Chip::fallback());
    return chips.takeVector();
  }

  LogicalResult specialize(const Chip &chip, ModuleOp module, Manifest &described) {
    StageTimer timer("specialise");
    SelectKernelsOptions selection{chip.name.str(), chip.family.name.str(),
                                   chip.family.defaultWaveSize, llvm::to_vector(job.roots)};
    if (failed(runPasses(module, createSelectKernels(selection), createSpecialize())))
      return failure();
    for (auto kernel : module.getOps<loom::KernelOp>()) {
      FailureOr<KernelEntry> entry = describeKernel(kernel);
      if (failed(entry))
        return failure();
      described.kernels.push_back(std::move(*entry));
    }
    return success();
  }

  static std::unique_ptr<llvm::Module> lower(ModuleOp module, llvm::LLVMContext &llvmContext) {
    StageTimer timer("lower");
    if (failed(runPasses(module, createLowerMatrices(), createLowerCollectives(),
                         createLowerViews(), createFormAddresses(), createNarrowIntegers(),
                         createLowerNumerics(), createLowerQueries(), createLowerMemory(),
                         createLowerToLLVM())) ||
        failed(verify(module)))
      return nullptr;
    return translateToLLVM(module, llvmContext);
  }

  llvm::Expected<std::string> generate(const Chip &chip, llvm::Module &module,
                                       Manifest &described) {
    std::optional<StageTimer> timer(std::in_place, "optimise");
    CodeGenerator generator(chip);
    if (llvm::Error error = generator.optimize(module))
      return error;
    if (job.emit == Emit::Llvm) {
      std::string text;
      llvm::raw_string_ostream(text) << module;
      return text;
    }
    timer.emplace("generate");
    if (job.emit == Emit::Asm)
      return generator.emit(module, CodeGenerator::Format::Assembly);
    llvm::Expected<std::string> object = generator.emit(module, CodeGenerator::Format::Object);
    if (!object)
      return object.takeError();

    timer.emplace("link");
    llvm::Expected<llvm::StringMap<KernelUsage>> usage = readKernelUsage(*object);
    if (!usage)
      return usage.takeError();
    for (KernelEntry &entry : described.kernels)
      if (llvm::Error error = completeEntry(entry, (*usage)[entry.symbol]))
        return error;
    return linkCodeObject(*object, manifestSectionName, writeManifest(described));
  }

  FailureOr<std::string> compileFor(const Chip &chip, ModuleOp module) {
    Manifest described{manifest.compilerVersion, manifest.llvmVersion};
    if (failed(specialize(chip, module, described)))
      return failure();
    Location firstKernel = (*module.getOps<loom::KernelOp>().begin()).getLoc();
    llvm::LLVMContext llvmContext;
    std::unique_ptr<llvm::Module> lowered = lower(module, llvmContext);
    if (!lowered)
      return failure();
    llvm::Expected<std::string> output = generate(chip, *lowered, described);
    if (!output)
      return report(firstKernel, Diag::BackEndFailure, toString(output.takeError()));
    llvm::append_range(manifest.kernels, described.kernels);
    return std::move(*output);
  }

  void package(ArrayRef<const Chip *> chips, ArrayRef<std::string> outputs) {
    std::vector<BundleSlice> slices;
    for (auto [chip, output] : llvm::zip(chips, outputs))
      slices.push_back({chip->name.str(), output});
    bool isCode = job.emit == Emit::Hsaco;
    result.output = isCode && slices.size() > 1 ? writeBundle(slices) : llvm::join(outputs, "");
    if (!isCode)
      return;
    manifest.codeSha256 =
        llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(result.output)),
                    /*LowerCase=*/true);
    result.manifest = writeManifest(manifest);
  }

  const Job &job;
  Compilation &result;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Placeholders placeholders;
  DiagnosticPrinter printer;
  Manifest manifest{HRX_VERSION, LLVM_VERSION_STRING};
};
} // namespace

Compilation compile(const Job &job) {
  Compilation result;
  result.succeeded = succeeded(Pipeline(job, result).run());
  return result;
}

} // namespace hrx
