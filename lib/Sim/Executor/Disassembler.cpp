#include "Executor/Disassembler.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace hrx::sim {
namespace {

const Target &amdgpuTarget(const Triple &triple) {
  static const Target *target = [&] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string error;
    return TargetRegistry::lookupTarget(triple, error);
  }();
  return *target;
}

} // namespace

struct Disassembler::Parts {
  Parts(const std::string &processor, const std::string &features)
      : subtarget(target.createMCSubtargetInfo(triple, processor, features)) {}

  Triple triple{"amdgcn-amd-amdhsa"};
  const Target &target = amdgpuTarget(triple);
  MCTargetOptions options;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  std::unique_ptr<MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  std::unique_ptr<MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, options)};
  std::unique_ptr<MCInstrInfo> instructions{target.createMCInstrInfo()};
  MCContext context{triple, syntax.get(), registers.get(), subtarget.get()};
  std::unique_ptr<MCDisassembler> decoder{target.createMCDisassembler(*subtarget, context)};
  std::unique_ptr<MCInstPrinter> printer{
      target.createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};
};

Disassembler::Disassembler(const std::string &processor, const Architecture &architecture,
                           unsigned lanes)
    : parts(std::make_unique<Parts>(processor,
                                    "+wavefrontsize" + std::to_string(lanes) +
                                        (architecture.hasTrue16 ? ",+real-true16" : ""))) {}

Disassembler::~Disassembler() = default;

Disassembly Disassembler::disassemble(std::span<const std::byte> bytes) const {
  MCInst instruction;
  uint64_t size = 0;
  // LLVM 22 crashes as it reports a literal that is cut off, so it is never short of bytes.
  std::array<uint8_t, 32> input{};
  std::memcpy(input.data(), bytes.data(), std::min(bytes.size(), input.size()));
  if (parts->decoder->getInstruction(instruction, size, input, 0, nulls()) ==
          MCDisassembler::Fail ||
      size > bytes.size())
    return {};
  SmallString<128> text;
  raw_svector_ostream stream(text);
  parts->printer->printInst(&instruction, 0, "", *parts->subtarget, stream);
  return {text.str().trim().str(), static_cast<uint32_t>(size)};
}

} // namespace hrx::sim
