#include "hrx/Backend/AMDGPU/CodeGen.h"

#include "AddressModes.h"
#include "Atomics.h"
#include "LongBlocks.h"
#include "Workarounds/Hooks.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace hrx {

using namespace llvm;

static const Target &amdgpuTarget(const Triple &triple) {
  static const Target *target = [&] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    std::string error;
    return TargetRegistry::lookupTarget(triple, error);
  }();
  return *target;
}

CodeGenerator::CodeGenerator(const TargetId &target,
                             const std::set<std::string> &withoutWorkarounds)
    : chip(*target.chip), workarounds(std::make_unique<WorkaroundHooks>(withoutWorkarounds)) {
  Triple triple("amdgcn-amd-amdhsa");
  TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  machine.reset(amdgpuTarget(triple).createTargetMachine(triple, chip.name, target.llvmFeatures(),
                                                         options, Reloc::PIC_, {},
                                                         CodeGenOptLevel::Aggressive));
}

CodeGenerator::~CodeGenerator() = default;

static Error toError(const DiagnosticInfo &diagnostic) {
  if (const auto *use = dyn_cast<DiagnosticInfoResourceLimit>(&diagnostic))
    if (bool isStack = use->getKind() == DK_StackSize;
        isStack || StringRef(use->getResourceName()) == "local memory")
      return make_error<MemoryExceeded>(use->getFunction().getName().str(),
                                        isStack ? "private" : "workgroup", use->getResourceSize(),
                                        use->getResourceLimit());
  std::string text;
  raw_string_ostream stream(text);
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic.print(printer);
  return createStringError(StringRef(text).trim());
}

/// Runs `work`, and turns the errors that LLVM reports meanwhile into a value.
static Error catchingDiagnostics(LLVMContext &context, function_ref<void()> work) {
  Error errors = Error::success();
  context.setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *diagnostic, void *earlier) {
        if (auto &all = *static_cast<Error *>(earlier); diagnostic->getSeverity() == DS_Error)
          all = joinErrors(std::move(all), toError(*diagnostic));
      },
      &errors);
  work();
  context.setDiagnosticHandlerCallBack(nullptr);
  return errors;
}

Error CodeGenerator::optimize(Module &module) {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  // Older runtimes load version 5, but only version 6 can name a generic target.
  module.addModuleFlag(Module::Error, "amdhsa_code_object_version", chip.isGeneric() ? 600 : 500);
  // A function's own features replace the machine's.
  StringRef features = machine->getTargetFeatureString();
  for (Function &function : module) {
    if (!function.isDeclaration())
      function.addFnAttr("target-cpu", chip.name);
    if (Attribute own = function.getFnAttribute("target-features");
        own.isValid() && !features.empty())
      function.addFnAttr("target-features", (own.getValueAsString() + "," + features).str());
  }
  workarounds->runBeforeOptimiser(module);
  if (Error error = linkDeviceMaths(module, chip))
    return error;

  // Debian builds LLVM without assertions, so nothing later would notice broken IR.
  std::string complaints;
  if (raw_string_ostream stream(complaints); verifyModule(module, &stream))
    return createStringError(StringRef(complaints).trim());

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks callbacks;
  workarounds->attach(callbacks, functions);
  PassBuilder builder(machine.get(), {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  return catchingDiagnostics(module.getContext(), [&] {
    builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
  });
}

namespace {
/// LLVM's pipeline, with a few changes. Its options cannot make them: lld resets those.
class BackEndPasses : public legacy::PassManager {
public:
  explicit BackEndPasses(WorkaroundHooks &workarounds) : workarounds(workarounds) {}

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    // It trades one 32-bit offset for a 64-bit pointer in each lane and for each buffer.
    if (name == "loop-reduce")
      return delete pass;
    if (name == "amdgpu-late-codegenprepare")
      PassManager::add(createAddressModesPass());
    for (Pass *own : {createAtomicsPassBefore(name), createLengthBoundBefore(name)})
      if (own)
        PassManager::add(own);
    if (Pass *workaround = workarounds.createPassBefore(name))
      PassManager::add(workaround);
    PassManager::add(pass);
  }

private:
  WorkaroundHooks &workarounds;
};
} // namespace

Expected<std::string> CodeGenerator::emit(Module &module, Format format) {
  SmallString<0> bytes;
  Error error = catchingDiagnostics(module.getContext(), [&] {
    raw_svector_ostream stream(bytes);
    BackEndPasses passes(*workarounds);
    passes.add(new TargetLibraryInfoWrapperPass(machine->getTargetTriple()));
    machine->addPassesToEmitFile(passes, stream, nullptr,
                                 format == Format::Object ? CodeGenFileType::ObjectFile
                                                          : CodeGenFileType::AssemblyFile);
    passes.run(module);
  });
  if (error)
    return error;
  if (!all_of(module, std::mem_fn(&Function::isDeclaration)))
    if (Error unmet = workarounds->checkAllPassesMet())
      return unmet;
  return std::string(bytes);
}

} // namespace hrx
