#pragma once

#include "hrx/Compiler/Compile.h"

namespace hrx {

/// Tells the log how long a stage of the pipeline took, when it ends.
class StageTimer {
public:
  StageTimer(const StageLog &log, std::string_view stage) : log(log), stage(stage) {}
  StageTimer(const StageTimer &) = delete;

  ~StageTimer() {
    if (log)
      log(stage, std::chrono::steady_clock::now() - start);
  }

private:
  const StageLog &log;
  std::string_view stage;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

} // namespace hrx
