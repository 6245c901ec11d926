// Counts a kernel's instructions by kind, as they stand in its code.
#include "hrx/Backend/AMDGPU/CodeGen.h"

#include "llvm-c/Disassembler.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

namespace hrx {

using llvm::StringRef;

static unsigned InstructionMix::*kindOf(StringRef mnemonic) {
  static constexpr StringRef waits[] = {"s_wait",    "s_delay",    "s_nop",           "v_nop",
                                        "s_clause",  "s_sendmsg",  "s_inst_prefetch", "s_set_inst",
                                        "buffer_gl", "buffer_inv", "buffer_wb",       "global_inv",
                                        "global_wb"};
  if (llvm::any_of(waits, [&](StringRef prefix) { return mnemonic.starts_with(prefix); }))
    return &InstructionMix::wait;
  return llvm::StringSwitch<unsigned InstructionMix::*>(mnemonic)
      .StartsWith("s_load", &InstructionMix::smem)
      .StartsWith("s_buffer_load", &InstructionMix::smem)
      .StartsWith("s_", &InstructionMix::salu)
      .StartsWith("v_", &InstructionMix::valu)
      .StartsWith("ds_", &InstructionMix::lds)
      .Default(&InstructionMix::vmem);
}

InstructionMix countInstructions(StringRef code, const Chip &chip, unsigned waveSize) {
  static std::once_flag initialized;
  std::call_once(initialized, LLVMInitializeAMDGPUDisassembler);
  std::string features = "+wavefrontsize" + std::to_string(waveSize);
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> disassembler(
      LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", chip.name.str().c_str(), features.c_str(),
                                  nullptr, 0, nullptr, nullptr),
      LLVMDisasmDispose);
  InstructionMix mix;
  std::vector<uint8_t> bytes(code.bytes_begin(), code.bytes_end());
  for (size_t at = 0; at < bytes.size();) {
    char text[256];
    size_t size = LLVMDisasmInstruction(disassembler.get(), &bytes[at], bytes.size() - at, at, text,
                                        sizeof text);
    if (size != 0)
      ++(mix.*kindOf(StringRef(text).ltrim()));
    at += std::max<size_t>(size, 4);
  }
  return mix;
}

} // namespace hrx
