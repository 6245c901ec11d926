// The decoded form of a code object. Each function is decoded once, when a wave first enters it.
#pragma once

#include "Rules/Usage.h"

namespace hrx::sim {

class Disassembler;

/// Thread-safe.
class DecodedCode {
public:
  DecodedCode(const CodeObject &code, std::string processor, unsigned lanes, bool mayBeReplayed);
  ~DecodedCode();

  /// Throws `Fault` if no instruction starts there.
  const Instruction *instructionAt(uint64_t address);
  std::string textAt(uint64_t address);

private:
  struct Function {
    std::vector<Instruction> instructions;
    std::vector<Usage> usages;
  };

  Function decodeFunction(ByteRange range);
  std::span<const std::byte> bytesIn(ByteRange range) const;

  const CodeObject &code;
  std::string processor;
  unsigned lanes;
  /// The code claims to be right with xnack on.
  bool mayBeReplayed;
  std::mutex mutex;
  std::unique_ptr<Disassembler> disassembler;
  /// By first address.
  std::map<uint64_t, Function> functions;
};

/// The `Coherence` traits of all its instructions.
uint16_t traitsOf(const Kernel &kernel);

} // namespace hrx::sim
