// Reads the code object metadata that LLVM's AMDGPUUsage document describes.
#include "Measure.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELFObjectFile.h"

namespace hrx {

using namespace llvm;

static KernelUsage readKernel(msgpack::MapDocNode &kernel) {
  auto number = [](msgpack::DocNode &node) { return uint32_t(node.getUInt()); };
  RegisterUsage registers{.vgprs = number(kernel[".vgpr_count"]),
                          .sgprs = number(kernel[".sgpr_count"]),
                          .spilledVgprs = number(kernel[".vgpr_spill_count"]),
                          .spilledSgprs = number(kernel[".sgpr_spill_count"])};
  KernelUsage usage{.registers = registers,
                    .ldsBytes = number(kernel[".group_segment_fixed_size"]),
                    .scratchBytes = number(kernel[".private_segment_fixed_size"]),
                    .kernargBytes = number(kernel[".kernarg_segment_size"])};
  for (msgpack::DocNode &argument : kernel[".args"].getArray(/*Convert=*/true))
    usage.arguments.emplace_back(number(argument.getMap()[".offset"]),
                                 number(argument.getMap()[".size"]));
  return usage;
}

Expected<StringMap<KernelUsage>> readKernelUsage(StringRef object) {
  auto file = object::ELF64LEObjectFile::create({object, "kernels.o"});
  if (!file)
    return file.takeError();
  StringMap<KernelUsage> kernels;
  const auto &elf = file->getELFFile();
  for (const auto &section : cantFail(elf.sections())) {
    if (section.sh_type != ELF::SHT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : elf.notes(section, error)) {
      msgpack::Document document;
      if (note.getType() == ELF::NT_AMDGPU_METADATA &&
          document.readFromBlob(note.getDescAsStringRef(section.sh_addralign), /*Multi=*/false))
        for (msgpack::DocNode &kernel : document.getRoot().getMap()["amdhsa.kernels"].getArray())
          kernels[kernel.getMap()[".name"].getString()] = readKernel(kernel.getMap());
    }
    if (error)
      return error;
  }
  for (object::ELFSymbolRef symbol : file->symbols())
    if (auto kernel = kernels.find(cantFail(symbol.getName())); kernel != kernels.end())
      kernel->second.code = cantFail(cantFail(symbol.getSection())->getContents())
                                .substr(cantFail(symbol.getValue()), symbol.getSize());
  return kernels;
}

} // namespace hrx
