#include "hrx/Driver/Log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace hrx {

static std::unique_ptr<spdlog::logger> verboseLog;

void enableVerboseLog() {
  verboseLog =
      std::make_unique<spdlog::logger>("hrxc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  verboseLog->set_pattern("%n: %v");
}

StageTimer::~StageTimer() {
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (verboseLog)
    verboseLog->info("{:<12}{:9.2f} ms", stage, elapsed.count());
}

} // namespace hrx
