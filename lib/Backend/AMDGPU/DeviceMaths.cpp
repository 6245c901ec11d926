// AMD's ocml, embedded as bitcode and read only by the kernels that need it.
#include "DeviceMaths.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/Linker/Linker.h"

namespace hrx {

using namespace llvm;

#pragma clang diagnostic ignored "-Wc23-extensions"
alignas(8) static const unsigned char ocmlBitcode[] = {
#embed HRX_OCML_BITCODE
};

/// The library's switches, which it expects its user to define.
static void defineControls(Module &module, const Chip &chip) {
  std::pair<StringRef, unsigned> controls[] = {{"__oclc_daz_opt", 0},
                                               {"__oclc_finite_only_opt", 0},
                                               {"__oclc_unsafe_math_opt", 0},
                                               {"__oclc_correctly_rounded_sqrt32", 1},
                                               {"__oclc_ISA_version", chip.amd().isaVersion}};
  for (auto [name, value] : controls)
    if (GlobalVariable *control = module.getGlobalVariable(name))
      control->setInitializer(ConstantInt::get(control->getValueType(), value));
}

Error linkDeviceMaths(Module &module, const Chip &chip) {
  if (none_of(module, [](Function &function) { return function.getName().starts_with("__ocml_"); }))
    return Error::success();
  StringRef bytes(reinterpret_cast<const char *>(ocmlBitcode), sizeof ocmlBitcode);
  Expected<std::unique_ptr<Module>> library =
      getLazyBitcodeModule({bytes, "ocml.bc"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setDataLayout(module.getDataLayout());
  (*library)->setTargetTriple(module.getTargetTriple());
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link the device maths library");
  defineControls(module, chip);

  for (StringRef name : {"opencl.ocl.version", "llvm.ident"})
    if (NamedMDNode *metadata = module.getNamedMetadata(name))
      metadata->eraseFromParent();
  for (GlobalObject &object : module.global_objects()) {
    auto *function = dyn_cast<Function>(&object);
    if (object.isDeclaration() ||
        (function && function->getCallingConv() == CallingConv::AMDGPU_KERNEL))
      continue;
    object.setLinkage(GlobalValue::InternalLinkage);
    // Inlined, it takes on its kernel's wave size and floating-point mode.
    if (function)
      function->setAttributes(function->getAttributes()
                                  .removeFnAttributes(module.getContext())
                                  .addFnAttribute(module.getContext(), Attribute::AlwaysInline));
  }
  return Error::success();
}

} // namespace hrx
