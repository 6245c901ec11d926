// Machine code to assembly text. LLVM installs neither AMDGPU's opcode numbers nor its operand
// tables, and both shift between releases; the text is documented and the same for all encodings.
#pragma once

#include "hrx/Sim/Chip.h"

#include <memory>
#include <string>

namespace hrx::sim {

struct Disassembly {
  /// Empty if the bytes are no instruction.
  std::string text;
  uint32_t size = 4;
};

class Disassembler {
public:
  Disassembler(const std::string &processor, const Architecture &architecture, unsigned lanes);
  ~Disassembler();

  /// The instruction at the start of `bytes`.
  Disassembly disassemble(std::span<const std::byte> bytes) const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts;
};

} // namespace hrx::sim
