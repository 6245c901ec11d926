// Runs a pipeline for each target and variant, on threads, and packages what they leave.
#include "Pipeline.h"

#include "llvm/Support/SHA256.h"
#include "llvm/Support/ThreadPool.h"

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

    Outcome &first = outcomes.emplace_back();
    auto scout = std::make_unique<Pipeline>(job, variants.front(), options.log, first);
    FailureOr<SmallVector<TargetId>> chosen;
    if (failed(scout->read(excerpt)) || failed(chosen = scout->targets()))
      return failure();
    targets = std::move(*chosen);
    outcomes.resize(targets.size() * variants.size());
    leaders.resize(targets.size());
    // Alone, so that a program that blows up does not do so on every core.
    if (failed(scout->specialize(targets.front())) && scout->isPastLimit())
      return failure();
    leaders.front() = std::move(scout);

    if (failed(inParallel(outcomes.size(), [&](size_t number) { return build(number); })) ||
        failed(inParallel(targets.size(), [&](size_t target) { return merge(target); })))
      return failure();
    // lld resets LLVM's global options, so it runs once no compile does.
    if (job.emit == Emit::Hsaco)
      for (auto [leader, target] : llvm::zip(leaders, targets))
        if (failed(leader->link(*target.chip)))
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

private:
  LogicalResult inParallel(size_t count, function_ref<LogicalResult(size_t)> task) const {
    if (count == 1 || options.threads == 1)
      return success(llvm::count_if(llvm::seq(count), [&](size_t n) { return failed(task(n)); }) ==
                     0);
    std::atomic<bool> allSucceeded = true;
    llvm::DefaultThreadPool pool(llvm::hardware_concurrency(options.threads));
    for (size_t number : llvm::seq(count))
      pool.async([&, number] {
        if (failed(task(number)))
          allSucceeded = false;
      });
    pool.wait();
    return success(allSucceeded);
  }

  LogicalResult readOnly(Compilation &result) {
    for (const Variant &variant : variants) {
      if (failed(Pipeline(job, variant, options.log, outcomes.emplace_back()).read(excerpt)))
        return failure();
      result.output += outcomes.back().output;
    }
    return success();
  }

  LogicalResult build(size_t number) {
    size_t target = number / variants.size(), variant = number % variants.size();
    if (std::lock_guard lock(mutex); number > firstPastLimit)
      return failure();
    std::unique_ptr<Pipeline> follower;
    std::unique_ptr<Pipeline> &pipeline = variant == 0 ? leaders[target] : follower;
    bool isRead = pipeline != nullptr;
    if (!isRead)
      pipeline = std::make_unique<Pipeline>(job, variants[variant], options.log, outcomes[number]);
    if ((isRead || succeeded(pipeline->read(excerpt))) &&
        succeeded(pipeline->optimize(targets[target])))
      return sharesCode() ? pipeline->generateEachKernel() : pipeline->generate();
    if (std::lock_guard lock(mutex); pipeline->isPastLimit())
      firstPastLimit = std::min(firstPastLimit, number);
    return failure();
  }

  bool sharesCode() const { return variants.size() > 1 && job.emit == Emit::Hsaco; }

  LogicalResult merge(size_t target) {
    auto own = outcomes.begin() + ptrdiff_t(target * variants.size());
    auto others = llvm::make_range(own + 1, own + ptrdiff_t(variants.size()));
    if (sharesCode())
      return leaders[target]->absorb(others);
    for (const Outcome &other : others)
      own->output += other.output;
    return success();
  }

  void package(Compilation &result) const {
    std::vector<BundleSlice> slices;
    Manifest manifest = emptyManifest();
    std::vector<KernelReport> reports;
    for (auto [number, target] : llvm::enumerate(targets)) {
      const Outcome &outcome = outcomes[number * variants.size()];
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
  /// For each target, the pipeline of its first variant. The others end with `build`.
  std::vector<std::unique_ptr<Pipeline>> leaders;
  std::mutex mutex;
  /// Pipelines after this one are not started. Some may have started already; their messages are
  /// dropped, so that what the user sees does not depend on timing.
  size_t firstPastLimit = SIZE_MAX;
};
} // namespace

static Compilation runSchedule(Schedule schedule) {
  Compilation result;
  result.succeeded = succeeded(schedule.run(result));
  result.diagnostics = schedule.diagnostics();
  return result;
}

Compilation compile(const Job &job, const CompileOptions &options) {
  return runSchedule({job, options, nullptr});
}

Compilation compile(const Job &job, const Excerpt &excerpt) {
  return runSchedule({job, {}, &excerpt});
}

} // namespace hrx
