// Runs a pipeline for each target and variant, on threads, and packages what they leave.
#include "Pipeline.h"

#include "hrx/Compiler/Containment.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <future>
#include <mutex>

namespace hrx {

namespace {
/// Runs the pipelines of a job. They are numbered by target, then by variant.
class Schedule {
public:
  Schedule(const Job &whole, const CompileOptions &options, const Excerpt *excerpt)
      : job(whole), variants(std::exchange(job.variants, {})), options(options), excerpt(excerpt) {
    if (variants.empty())
      variants.emplace_back();
  }

  LogicalResult run(Compilation &result) {
    if (job.emit == Emit::Loom || job.emit == Emit::Mlir)
      return readOnly(result);

    makeRoomFor(1);
    if (failed(contained(0, [&] { return scout(); })) ||
        failed(inParallel(
            outcomes.size(),
            [&](size_t number) { return contained(number, [&] { return build(number); }); })) ||
        failed(inParallel(targets.size(), [&](size_t target) {
          return contained(leaderOf(target), [&] { return merge(target); });
        })))
      return failure();
    if (job.emit == Emit::Hsaco)
      for (size_t target : llvm::seq(targets.size()))
        if (failed(contained(leaderOf(target), [&] { return link(target); })))
          return failure();
    package(result);
    return success();
  }

  /// Each message once. One that only some pipelines gave says which.
  std::vector<Message> diagnostics() const {
    std::vector<Message> messages;
    std::map<Message, SmallVector<size_t>> givers;
    size_t count = std::min(outcomes.size() - 1, firstPastLimit) + 1;
    for (size_t number : llvm::seq(count))
      for (const Message &message : outcomes[number].messages) {
        SmallVector<size_t> &numbers = givers[message];
        if (numbers.empty())
          messages.push_back(message);
        numbers.push_back(number);
      }
    for (Message &message : messages) {
      ArrayRef<size_t> numbers = givers[message];
      if (numbers.size() >= std::max(outcomes.size(), variants.size()))
        continue;
      std::string text = "in the build for " + describe(numbers.front());
      if (numbers.size() > 1)
        text += ", and " + std::to_string(numbers.size() - 1) + " more";
      message.notes.push_back({.text = text});
    }
    return messages;
  }

  /// In the order of the pipelines. Where there are several, a comment names each.
  std::string printedIr() const {
    std::string text;
    llvm::raw_string_ostream out(text);
    for (size_t number : llvm::seq(std::min(outcomes.size() - 1, firstPastLimit) + 1)) {
      const std::string &own = outcomes[number].printedIr;
      if (std::string build = own.empty() ? "" : describe(number); !build.empty())
        (out << "// The build for ").write_escaped(build) << '\n';
      out << own;
    }
    return text;
  }

private:
  /// The pipeline of a target's first variant, which comes to stand for all of them.
  size_t leaderOf(size_t target) const { return target * variants.size(); }

  void makeRoomFor(size_t count) {
    outcomes.resize(count);
    pipelines.resize(count);
  }

  /// Runs stages of one pipeline. If they are cut short, even its destructor is not safe to run.
  LogicalResult contained(size_t number, function_ref<LogicalResult()> stages) {
    LogicalResult result = failure();
    if (std::optional<Message> fatal = runContained([&] { result = stages(); })) {
      outcomes[number].messages.push_back(std::move(*fatal));
      llvm::BuryPointer(std::move(pipelines[number]));
    }
    return result;
  }

  /// A helper whose thread cannot be started is deferred, and the others do its share. LLVM's
  /// thread pool would make a fatal error of that.
  LogicalResult inParallel(size_t count, function_ref<LogicalResult(size_t)> task) const {
    std::atomic<size_t> next = 0;
    std::atomic<bool> allSucceeded = true;
    auto work = [&] {
      for (size_t number = next++; number < count; number = next++)
        if (failed(task(number)))
          allSucceeded = false;
    };
    size_t threads = llvm::hardware_concurrency(options.threads).compute_thread_count();
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min(count, threads))
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
    work();
    for (std::future<void> &helper : helpers)
      helper.get();
    return success(allSucceeded);
  }

  LogicalResult read(size_t number) {
    pipelines[number] = std::make_unique<Pipeline>(job, variants[number % variants.size()],
                                                   options.log, outcomes[number]);
    return pipelines[number]->read(excerpt);
  }

  LogicalResult readOnly(Compilation &result) {
    for (size_t number : llvm::seq(variants.size())) {
      makeRoomFor(number + 1);
      if (failed(contained(number, [&] { return read(number); })))
        return failure();
      pipelines[number].reset();
      result.output += outcomes[number].output;
    }
    return success();
  }

  /// The first pipeline chooses the targets. It is also specialised before any other starts, so
  /// that a source that blows up does not do so on every core.
  LogicalResult scout() {
    if (failed(read(0)))
      return failure();
    Pipeline &first = *pipelines.front();
    FailureOr<SmallVector<TargetId>> chosen = first.targets();
    if (failed(chosen))
      return failure();
    targets = std::move(*chosen);
    makeRoomFor(targets.size() * variants.size());
    return failure(failed(first.specialize(targets.front())) && first.isPastLimit());
  }

  LogicalResult build(size_t number) {
    if (std::lock_guard lock(mutex); number > firstPastLimit)
      return failure();
    size_t target = number / variants.size();
    std::unique_ptr<Pipeline> &pipeline = pipelines[number];
    LogicalResult result = failure();
    if ((pipeline || succeeded(read(number))) && succeeded(pipeline->optimize(targets[target])))
      result = sharesCode() ? pipeline->generateEachKernel() : pipeline->generate();
    else if (std::lock_guard lock(mutex); pipeline->isPastLimit())
      firstPastLimit = std::min(firstPastLimit, number);
    if (number != leaderOf(target))
      pipeline.reset();
    return result;
  }

  bool sharesCode() const { return variants.size() > 1 && job.emit == Emit::Hsaco; }

  LogicalResult merge(size_t target) {
    auto own = outcomes.begin() + ptrdiff_t(leaderOf(target));
    auto others = llvm::make_range(own + 1, own + ptrdiff_t(variants.size()));
    if (sharesCode())
      return pipelines[leaderOf(target)]->absorb(others);
    for (const Outcome &other : others)
      own->output += other.output;
    return success();
  }

  LogicalResult link(size_t target) { return pipelines[leaderOf(target)]->link(); }

  void package(Compilation &result) const {
    std::vector<BundleSlice> slices;
    Manifest manifest = emptyManifest();
    std::vector<KernelReport> reports;
    for (auto [number, target] : llvm::enumerate(targets)) {
      const Outcome &outcome = outcomes[leaderOf(number)];
      slices.push_back({target.name(), outcome.output});
      llvm::append_range(manifest.kernels, outcome.manifest.kernels);
      llvm::append_range(manifest.programs, outcome.manifest.programs);
      llvm::append_range(reports, outcome.reports);
    }
    if (job.emit == Emit::Hsaco && slices.size() > 1)
      result.output = writeBundle(slices);
    else
      for (const BundleSlice &slice : slices)
        result.output += slice.bytes;
    if (job.emit != Emit::Hsaco)
      return;
    manifest.codeSha256 =
        llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(result.output)),
                    /*LowerCase=*/true);
    result.manifest = writeManifest(manifest);
    result.report = formatReport(reports, job.report);
  }

  std::string describe(size_t number) const {
    SmallVector<std::string> parts;
    if (targets.size() > 1)
      parts.push_back(targets[number / variants.size()].name());
    if (variants.size() > 1)
      parts.push_back(describeVariant(variants[number % variants.size()].key()));
    return llvm::join(parts, " and ");
  }

  /// Without its variants, which every pipeline would otherwise copy.
  Job job;
  std::vector<Variant> variants;
  const CompileOptions &options;
  const Excerpt *const excerpt;
  SmallVector<TargetId> targets;
  std::deque<Outcome> outcomes;
  /// Only the leaders outlive `build`.
  std::vector<std::unique_ptr<Pipeline>> pipelines;
  std::mutex mutex;
  /// Pipelines after this one are not started. Some may have started already; their messages are
  /// dropped, so that what the user sees does not depend on timing.
  size_t firstPastLimit = SIZE_MAX;
};
} // namespace

static Compilation runSchedule(const Job &job, const CompileOptions &options,
                               const Excerpt *excerpt) {
  Compilation result;
  std::optional<Message> fatal = runContained([&] {
    Schedule schedule(job, options, excerpt);
    result.succeeded = succeeded(schedule.run(result));
    result.diagnostics = schedule.diagnostics();
    result.printedIr = schedule.printedIr();
  });
  if (fatal)
    return {.diagnostics = {std::move(*fatal)}};
  return result;
}

Compilation compile(const Job &job, const CompileOptions &options) {
  return runSchedule(job, options, nullptr);
}

Compilation compile(const Job &job, const Excerpt &excerpt) {
  return runSchedule(job, {}, &excerpt);
}

} // namespace hrx
