// What hrx-run does.
#pragma once

#include "hrx/Host/Devices.h"

#include <map>
#include <vector>

namespace hrx::host {

struct RunRequest {
  using Texts = std::map<std::string, std::string>;

  std::string file;
  std::string kernel;
  Texts variant;
  Texts arguments;
  Texts workload;
  DeviceChoice device;
  /// Argument name and path.
  std::vector<std::pair<std::string, std::string>> saves;
  std::vector<std::string> prints;
  std::string statisticsPath;
  bool profile = false;
  /// Timed runs after the first.
  uint32_t repeat = 0;
};

Status runKernel(const RunRequest &request, std::ostream &out, std::ostream &notes);

/// Every kernel of a code object or bundle, with its arguments, grid and resources.
Status describeFile(const std::string &path, std::ostream &out);

} // namespace hrx::host
