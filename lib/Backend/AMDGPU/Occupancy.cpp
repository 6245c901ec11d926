// How many waves of a kernel one SIMD can hold.
#include "Measure.h"

#include "llvm/Support/MathExtras.h"

namespace hrx {

Occupancy estimateOccupancy(const Chip &chip, const KernelUsage &usage, unsigned waveSize,
                            unsigned workgroupItems) {
  const Simd &simd = chip.amd().simd;
  Occupancy occupancy{simd.maxWaves, simd.maxWaves, "none"};
  auto limit = [&](uint64_t waves, llvm::StringRef cause) {
    if (waves < occupancy.waves)
      occupancy = {unsigned(std::max<uint64_t>(waves, 1)), simd.maxWaves, cause};
  };

  // A larger file, or a wider wave, changes the size of each block of registers, not their number.
  unsigned block = simd.vgprBlock * (chip.amd().hasLargeRegisterFile ? 3 : 2) / 2 *
                   chip.family.defaultWaveSize / waveSize;
  limit(simd.vgprs / simd.vgprBlock / llvm::divideCeil(std::max(usage.registers->vgprs, 1U), block),
        "vgprs");
  if (simd.sgprs != 0)
    limit(simd.sgprs / std::max(usage.registers->sgprs, 1U), "sgprs");

  // A workgroup's waves spread over the four SIMDs that share its LDS, and all must fit.
  constexpr unsigned simdsPerUnit = 4;
  uint64_t wavesPerGroup = llvm::divideCeil(workgroupItems, waveSize);
  auto perSimd = [&](uint64_t groups) {
    return llvm::divideCeil(groups * wavesPerGroup, simdsPerUnit);
  };
  limit(perSimd(simdsPerUnit * simd.maxWaves / wavesPerGroup), "workgroup_size");
  if (usage.ldsBytes != 0)
    limit(perSimd(simd.sharedLdsBytes / usage.ldsBytes), "lds");
  return occupancy;
}

} // namespace hrx
