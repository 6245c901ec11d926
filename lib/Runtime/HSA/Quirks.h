// What the loader must know about some chips, and cannot ask HSA. The compiler's chip table is not
// the place for it: the loader does not link that, and also opens chips that it lacks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace hrx::runtime::hsa {

struct Quirks {
  std::string_view chipPrefix;
  /// HIP puts arguments in device memory on these chips, if the host can write it.
  bool wantsKernargsOnDevice = false;
  /// HIP always acquires at system scope on these chips, since they cache host memory.
  bool acquiresFromSystem = false;
  /// Lower where the workgroup ids along y and z share one register.
  uint32_t maxWorkgroupsAlongYAndZ = UINT32_MAX;
};

inline Quirks quirksOf(std::string_view chip) {
  static constexpr Quirks table[] = {
      {.chipPrefix = "gfx94", .wantsKernargsOnDevice = true},
      {.chipPrefix = "gfx95", .wantsKernargsOnDevice = true},
      {.chipPrefix = "gfx12", .acquiresFromSystem = true, .maxWorkgroupsAlongYAndZ = UINT16_MAX},
      {.chipPrefix = ""}};
  return *std::ranges::find_if(table,
                               [&](const Quirks &row) { return chip.starts_with(row.chipPrefix); });
}

} // namespace hrx::runtime::hsa
