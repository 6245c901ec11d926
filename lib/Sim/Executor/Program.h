// The decoded form of a code object. Each function is decoded once, when a wave first enters it.
#pragma once

#include "Executor/Wave.h"

namespace hrx::sim {

class Disassembler;

/// Thread-safe.
class Program {
public:
  Program(const CodeObject &code, std::string processor, unsigned lanes);
  ~Program();

  /// Throws `Fault` if no instruction starts there.
  const Instruction *instructionAt(uint64_t address);
  std::string textAt(uint64_t address);

private:
  std::vector<Instruction> decodeFunction(ByteRange range);
  std::span<const std::byte> bytesIn(ByteRange range) const;

  const CodeObject &code;
  std::string processor;
  unsigned lanes;
  std::mutex mutex;
  std::unique_ptr<Disassembler> disassembler;
  /// By first address.
  std::map<uint64_t, std::vector<Instruction>> functions;
};

} // namespace hrx::sim
