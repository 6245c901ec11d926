#pragma once

#include "hrx/Compiler/Compile.h"
#include "hrx/Support/Outputs.h"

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

std::vector<std::string> inputPaths(const JobFiles &files);
void addInputs(const JobFiles &files, InputFiles &inputs);

} // namespace hrx
