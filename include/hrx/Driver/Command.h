// A compilation as a command line asks for it: from files to files.
#pragma once

#include "hrx/Artifact/Result.h"
#include "hrx/Driver/Compile.h"

#include <ostream>

namespace hrx {

/// What a job takes from files.
struct JobFiles {
  /// `-` is standard input.
  std::vector<std::string> sources;
  /// Each placeholder's text is a file's.
  Job::Bindings defines;
  /// Later files override earlier ones, and the job's own `config` overrides all.
  std::vector<std::string> configs;
  /// Empty if there are no variants.
  std::string variants;
};

/// Gives `job` with the contents of `files` added, and this machine's chips in place of `native`.
Result<Job> loadJob(Job job, const JobFiles &files);

struct Command {
  Job job;
  JobFiles files;
  /// `-` is standard output.
  std::string outputPath;
  /// If empty, beside the output.
  std::string manifestPath;
};

/// Writes all the outputs or none. Errors and warnings go to `messages`.
bool runCommand(const Command &command, std::ostream &messages);

/// Has an error from which LLVM cannot go on end the process with a message, not an abort.
void exitOnBackEndFailure();

/// One name on each line, first on the line; the last line is left open.
std::string listTargets();
std::string listOps();

} // namespace hrx
