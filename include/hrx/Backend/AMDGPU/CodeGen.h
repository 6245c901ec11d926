// From LLVM IR to a loadable code object, all in this process.
#pragma once

#include "hrx/Target/Chip.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <set>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace hrx {

/// A kernel's memory does not fit, once the back end has added padding and spilled registers.
struct MemoryExceeded : llvm::ErrorInfo<MemoryExceeded> {
  MemoryExceeded(std::string kernel, llvm::StringRef space, uint64_t bytes, uint64_t limit)
      : kernel(std::move(kernel)), space(space), bytes(bytes), limit(limit) {}

  void log(llvm::raw_ostream &out) const override {
    out << "this kernel's use of " << bytes << " bytes of " << space
        << " memory, with what the compiler adds,";
  }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID;
  std::string kernel;
  llvm::StringRef space;
  uint64_t bytes, limit;
};

class WorkaroundHooks;

class CodeGenerator {
public:
  CodeGenerator(const TargetId &target, const std::set<std::string> &withoutWorkarounds);
  ~CodeGenerator();

  /// Links in the device maths that `module` calls, and optimises it.
  llvm::Error optimize(llvm::Module &module);

  enum class Format : uint8_t { Object, Assembly };
  llvm::Expected<std::string> emit(llvm::Module &module, Format format);

private:
  const Chip &chip;
  std::unique_ptr<WorkaroundHooks> workarounds;
  std::unique_ptr<llvm::TargetMachine> machine;
};

/// Defines the `__ocml_` functions that `module` declares, and has them inlined.
llvm::Error linkDeviceMaths(llvm::Module &module, const Chip &chip);

/// What the back end recorded of one kernel.
struct KernelUsage {
  uint32_t vgprs = 0;
  uint32_t sgprs = 0;
  uint32_t ldsBytes = 0;
  uint32_t scratchBytes = 0;
  uint32_t spilledVgprs = 0;
  uint32_t spilledSgprs = 0;
  /// Part of the object file.
  llvm::StringRef code;
  uint32_t kernargBytes = 0;
  /// The offset and the size of each argument.
  std::vector<std::pair<uint32_t, uint32_t>> arguments;
};

/// By kernel symbol, from the metadata note of an object file.
llvm::Expected<llvm::StringMap<KernelUsage>> readKernelUsage(llvm::StringRef object);

struct Occupancy {
  unsigned waves;
  unsigned maxWaves;
  /// `none`, `vgprs`, `sgprs`, `lds` or `workgroup_size`.
  llvm::StringRef limitedBy;
};

Occupancy estimateOccupancy(const Chip &chip, const KernelUsage &usage, unsigned waveSize,
                            unsigned workgroupItems);

/// In the kinds that the simulator counts.
struct InstructionMix {
  unsigned valu = 0, salu = 0, vmem = 0, smem = 0, lds = 0, wait = 0;
};

InstructionMix countInstructions(llvm::StringRef code, const Chip &chip, unsigned waveSize);

/// Links an object file into a code object that also has a section which is not loaded.
llvm::Expected<std::string> linkCodeObject(llvm::StringRef object, llvm::StringRef sectionName,
                                           llvm::StringRef sectionContents);

} // namespace hrx
