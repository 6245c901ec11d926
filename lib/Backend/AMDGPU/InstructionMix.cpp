// Counts a kernel's instructions by kind, as they stand in its code.
#include "AMDGPU.h"
#include "Measure.h"

#include "llvm-c/Disassembler.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

namespace hrx {

using llvm::StringRef;

InstructionCounts countInstructions(StringRef code, const Chip &chip, unsigned waveSize) {
  static std::once_flag initialized;
  std::call_once(initialized, LLVMInitializeAMDGPUDisassembler);
  std::string features = "+wavefrontsize" + std::to_string(waveSize);
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> disassembler(
      LLVMCreateDisasmCPUFeatures(amdgpuTriple, chip.name.str().c_str(), features.c_str(), nullptr,
                                  0, nullptr, nullptr),
      LLVMDisasmDispose);
  InstructionCounts counts{};
  std::vector<uint8_t> bytes(code.bytes_begin(), code.bytes_end());
  for (size_t at = 0; at < bytes.size();) {
    char text[256];
    size_t size = LLVMDisasmInstruction(disassembler.get(), &bytes[at], bytes.size() - at, at, text,
                                        sizeof text);
    if (size != 0)
      ++counts[size_t(kindOfInstruction(StringRef(text).ltrim()))];
    at += std::max<size_t>(size, 4);
  }
  return counts;
}

} // namespace hrx
