// A code object, loaded into the simulated address space.
#pragma once

#include "hrx/Artifact/Manifest.h"
#include "hrx/Sim/Chip.h"
#include "hrx/Sim/Memory.h"

#include "llvm/Support/AMDHSAKernelDescriptor.h"

#include <algorithm>

namespace llvm::object {
class ObjectFile;
}

namespace hrx::sim {

class CodeObject;
class DecodedCode;

struct Kernel {
  /// Whether a manifest gives some buffer that access.
  bool declares(Access access) const {
    return declaredArguments &&
           std::ranges::count(*declaredArguments, access, &KernelArgument::access) != 0;
  }

  std::string name;
  const CodeObject *code = nullptr;
  llvm::amdhsa::kernel_descriptor_t descriptor{};
  uint64_t entry = 0;
  unsigned lanes = 64;
  /// From the metadata note, where it gives them.
  uint32_t maxWorkgroupSize = 1024;
  std::optional<std::array<uint32_t, 3>> requiredWorkgroupSize;
  /// From the manifest, if the code object carries one.
  std::optional<std::vector<KernelArgument>> declaredArguments;
  uint32_t declaredKernargSize = 0;
};

struct Symbol {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  /// Empty for a variable.
  std::optional<Kernel> kernel;
};

struct SourceLine {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct LoadError {
  enum Kind : uint8_t { Invalid, WrongChip, UndefinedSymbol, OutOfMemory } kind;
  std::string message;
};

class CodeObject {
public:
  /// Throws `LoadError`.
  CodeObject(std::string_view file, const Chip &chip, AddressSpace &memory);
  ~CodeObject();

  const Chip &chip() const { return loadedFor; }
  Allocation &image() const { return *loadedImage; }
  const std::vector<Symbol> &symbols() const { return exported; }
  /// From the function that holds `address` to the next one; empty outside the code.
  ByteRange functionAround(uint64_t address) const;
  /// The code as decoded for one wave size.
  DecodedCode &decoded(unsigned lanes) const { return *decodedForWaveSize[lanes == 64]; }
  /// Empty without DWARF line tables.
  std::vector<std::optional<SourceLine>> sourceLines(std::span<const uint64_t> addresses) const;

private:
  class Loader;

  const Chip &loadedFor;
  std::string file;
  std::unique_ptr<llvm::object::ObjectFile> object;
  std::shared_ptr<Allocation> loadedImage;
  std::vector<Symbol> exported;
  ByteRange text;
  std::vector<uint64_t> functionStarts;
  std::array<std::unique_ptr<DecodedCode>, 2> decodedForWaveSize;
};

} // namespace hrx::sim
