#include "hrx/Driver/Batch.h"

#include "JsonFile.h"

#include "hrx/Compiler/Containment.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ThreadPool.h"

#include <sstream>

namespace hrx {

Result<std::vector<std::vector<std::string>>> readJobList(const std::string &path) {
  std::vector<std::vector<std::string>> jobs;
  auto isArgument = [](const JsonValue &word) {
    return word.kind == JsonValue::String && word.text.find('\0') == std::string::npos;
  };
  HRX_TRY(readJsonFile(path, [&](const JsonValue &json) -> Status {
    if (json.kind != JsonValue::List)
      return Failure{"expected a list of jobs"};
    for (const JsonValue &job : json.items) {
      if (job.kind != JsonValue::List || !llvm::all_of(job.items, isArgument))
        return Failure{"job " + std::to_string(jobs.size() + 1) +
                       R"( must be a list of strings, such as ["a.loom", "-o", "a.hsaco"])"};
      llvm::transform(job.items, std::back_inserter(jobs.emplace_back()),
                      std::mem_fn(&JsonValue::text));
    }
    return {};
  }));
  return jobs;
}

namespace {
struct Outcome {
  bool succeeded = false;
  std::ostringstream out;
  std::ostringstream messages;
};
} // namespace

static void runJob(const BatchJob &job, Outcome &outcome) {
  auto run = [&] { outcome.succeeded = job.run(outcome.out, outcome.messages); };
  if (std::optional<Message> fatal = runContained(run))
    outcome.messages << formatMessages({&*fatal, 1});
  if (!outcome.succeeded)
    outcome.messages << "hrxc: " << job.title << " failed\n";
}

bool runBatch(std::span<const BatchJob> jobs, unsigned threads, bool showProgress,
              std::ostream &out, std::ostream &messages) {
  CrashContainment containsCrashes;
  std::vector<Outcome> outcomes(jobs.size());
  std::vector<std::shared_future<void>> finished;
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(threads));
  finished.reserve(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i)
    finished.push_back(pool.async([&, i] { runJob(jobs[i], outcomes[i]); }));

  size_t failures = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (showProgress)
      messages << '[' << i << '/' << jobs.size() << "] compiling" << std::flush;
    finished[i].wait();
    constexpr const char *eraseLine = "\r\033[K";
    messages << (showProgress ? eraseLine : "") << std::move(outcomes[i].messages).str();
    out << std::move(outcomes[i].out).str() << std::flush;
    failures += !outcomes[i].succeeded;
  }
  if (failures)
    messages << "hrxc: error: " << failures << " of " << jobs.size() << " jobs failed\n";
  if (!out)
    messages << "hrxc: error: cannot write to standard output\n";
  return !failures && out;
}

} // namespace hrx
