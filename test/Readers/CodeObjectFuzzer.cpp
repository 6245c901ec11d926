// Both readers of an ELF code object: the loader's, and the simulator's up to the first
// instruction.
#include "Fuzzer.h"

#include "Executor/DecodedCode.h"
#include "hrx/Artifact/CodeObject.h"

using namespace hrx;

static void decodeKernels(const sim::CodeObject &code) {
  for (const sim::Symbol &symbol : code.symbols()) {
    if (!symbol.kernel)
      continue;
    DEMAND(code.sourceLines({&symbol.kernel->entry, 1}).size() == 1);
    try {
      DEMAND(code.decoded(symbol.kernel->lanes).instructionAt(symbol.kernel->entry));
    } catch (const sim::Fault &) {
      continue;
    }
  }
}

static void fuzz(std::string_view file) {
  Result<std::vector<CodeObject>> objects = readCodeObjects(file);
  DEMAND(objects ? !objects->empty() : !objects.failure().message.empty());

  for (const sim::Chip &chip : sim::allChips()) {
    sim::AddressSpace memory;
    try {
      return decodeKernels(sim::CodeObject(file, chip, memory));
    } catch (const sim::LoadError &error) {
      DEMAND(!error.message.empty());
      if (error.kind != sim::LoadError::WrongChip)
        return;
    }
  }
}
