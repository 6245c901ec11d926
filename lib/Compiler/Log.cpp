#include "hrx/Compiler/Log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <sys/resource.h>

namespace hrx {

static std::unique_ptr<spdlog::logger> verboseLog;

void enableVerboseLog() {
  verboseLog =
      std::make_unique<spdlog::logger>("hrxc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  verboseLog->set_pattern("%n: %v");
}

// NOLINTNEXTLINE(bugprone-exception-escape): the format is a literal that suits its arguments.
StageTimer::~StageTimer() {
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (rusage usage; verboseLog && getrusage(RUSAGE_SELF, &usage) == 0)
    verboseLog->info("{:<12}{:9.2f} ms {:7.1f} MiB", stage, elapsed.count(),
                     double(usage.ru_maxrss) / 1024);
}

} // namespace hrx
