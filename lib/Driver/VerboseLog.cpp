#include "VerboseLog.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <sys/resource.h>

namespace hrx {

StageLog makeVerboseLog(std::ostream &out) {
  auto logger = std::make_shared<spdlog::logger>(
      "hrxc", std::make_shared<spdlog::sinks::ostream_sink_mt>(out));
  logger->set_pattern("%n: %v");
  return [logger](std::string_view stage, std::chrono::duration<double, std::milli> elapsed) {
    if (rusage usage; getrusage(RUSAGE_SELF, &usage) == 0)
      logger->info("{:<12}{:9.2f} ms {:7.1f} MiB", stage, elapsed.count(),
                   double(usage.ru_maxrss) / 1024);
  };
}

} // namespace hrx
