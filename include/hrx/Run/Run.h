// What hrx-run does.
#pragma once

#include "hrx/Host/Devices.h"

#include <map>
#include <vector>

namespace hrx::run {

struct RunRequest {
  using Texts = std::map<std::string, std::string>;

  std::string file;
  /// At most one of these two is set.
  std::string kernel;
  std::string program;
  Texts variant;
  Texts arguments;
  Texts workload;
  host::DeviceChoice device;
  /// Argument name and path.
  std::vector<std::pair<std::string, std::string>> saves;
  std::vector<std::string> prints;
  std::string statisticsPath;
  bool profile = false;
  /// Timed runs after the first.
  uint32_t repeat = 0;
};

Status runFile(const RunRequest &request, std::ostream &out, std::ostream &notes);

/// Every kernel and program of a code object or bundle.
Status describeFile(const std::string &path, std::ostream &out);

/// A program's launches and their dependencies, in Graphviz's language. The request's arguments,
/// all optional, settle what depends on them.
Status drawProgram(const RunRequest &request, std::ostream &out);

} // namespace hrx::run
