#include "hrx/Target/Chip.h"

namespace hrx {

static constexpr Family rdna3{.name = "gfx11-generic",
                              .defaultWaveSize = 32,
                              .ldsBytes = 64 << 10,
                              .isaVersion = 11000,
                              .matrixUnit = MatrixUnit::Wmma11,
                              .hasRowPermutes = true,
                              .bpermuteSpansWave64 = false,
                              .hasMixedSignDot = true};

static constexpr Chip chips[] = {
    {"gfx11-generic", rdna3}, {"gfx1100", rdna3}, {"gfx1101", rdna3},
    {"gfx1102", rdna3},       {"gfx1103", rdna3}, {"gfx1150", rdna3},
    {"gfx1151", rdna3},       {"gfx1152", rdna3}, {"gfx1153", rdna3},
};

const Chip *Chip::named(llvm::StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

llvm::ArrayRef<Chip> Chip::all() { return chips; }

const Chip &Chip::fallback() { return *named(rdna3.name); }

} // namespace hrx
