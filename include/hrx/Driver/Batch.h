// Many jobs in one process.
#pragma once

#include "hrx/Support/Result.h"

#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace hrx {

/// The arguments of each job in a file for `--batch`.
Result<std::vector<std::vector<std::string>>> readJobList(const std::string &path);

struct BatchJob {
  /// Such as `job 3 (a.hsaco)`.
  std::string title;
  /// Returns whether it succeeded.
  std::function<bool(std::ostream &out, std::ostream &messages)> run;
};

/// Runs every job, even if some fail or crash, and returns whether all succeeded. What the jobs
/// write is passed on in their order. No `threads` means one for each core.
bool runBatch(std::span<const BatchJob> jobs, unsigned threads, bool showProgress,
              std::ostream &out, std::ostream &messages);

} // namespace hrx
