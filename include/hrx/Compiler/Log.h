// The log that `--verbose` turns on. It keeps spdlog's headers out of other files.
#pragma once

#include <chrono>
#include <string_view>

namespace hrx {

void enableVerboseLog();

/// Logs how long a stage of the pipeline took and the peak memory so far, when it ends.
class StageTimer {
public:
  explicit StageTimer(std::string_view stage) : stage(stage) {}
  StageTimer(const StageTimer &) = delete;
  ~StageTimer();

private:
  std::string_view stage;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

} // namespace hrx
