// A compilation as a command line asks for it: from files to files.
#pragma once

#include "hrx/Driver/Cache.h"
#include "hrx/Driver/JobFiles.h"

#include <ostream>

namespace hrx {

struct Command {
  Job job;
  JobFiles files;
  /// `-` is standard output.
  std::string outputPath;
  /// If empty, beside the output.
  std::string manifestPath;
  std::string headerPath;
  /// If empty, the header's name without its ending.
  std::string headerPrefix;
  bool embed = false;
  std::string depfilePath;
  /// The response files and the job list that the arguments came from.
  std::vector<std::string> argumentFiles;
  CacheOptions cache;
  /// As for `compile`.
  unsigned threads = 0;
  bool isVerbose = false;
};

void addInputs(const Command &command, InputFiles &inputs);
std::vector<std::string> outputPaths(const Command &command);

/// Writes all the outputs or none, and none over one of `inputs`. `out` stands for standard output;
/// errors and warnings go to `messages`.
bool runCommand(const Command &command, const InputFiles &inputs, std::ostream &out,
                std::ostream &messages);

/// One name on each line, first on the line; the last line is left open.
std::string listTargets();
std::string listOps();

} // namespace hrx
