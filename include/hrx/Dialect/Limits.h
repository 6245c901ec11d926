// Bounds on input, well above real use. docs/diagnostics.md lists them.
#pragma once

#include <cstdint>

namespace hrx::limits {

inline constexpr int64_t sourceBytes = 16 << 20;
/// Regions, calls and placeholders, each inside the last.
inline constexpr int64_t nesting = 128;
/// Ops in one kernel once it is inlined and unrolled.
inline constexpr int64_t kernelOps = 250'000;
inline constexpr int64_t unrollFactor = 1024;
inline constexpr int64_t vectorLanes = 4096;
inline constexpr int64_t viewRank = 15;
inline constexpr int64_t workgroupItems = 1024;
inline constexpr int64_t privateBytes = 128 << 10;
inline constexpr int64_t formulaLength = 16 << 10;
inline constexpr int64_t reportedErrors = 20;

} // namespace hrx::limits
