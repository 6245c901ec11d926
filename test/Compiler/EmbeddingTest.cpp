// The compiler as a guest in another program's process.
#include "../Inputs/ThreadsCannotStart.h"

#include "hrx/Compiler/Compile.h"
#include "hrx/Compiler/Containment.h"

#include "llvm/Support/ErrorHandling.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <latch>

namespace hrx {

using testing::ElementsAre;
using testing::HasSubstr;

static constexpr const char *source = R"(
kernel.def @narrow() {
  %one = index.constant 1 : index
  %size = index.constant 2 : index
  kernel.launch.config workgroups(%one, %one, %one) workgroup_size(%size, %one, %one) : index
} launch(%halves: buffer, %floats: buffer) {
  %start = index.constant 0 : offset
  %id = kernel.workitem.id<x> : index
  %narrow = buffer.view %halves[%start] : buffer -> view<2x@N@xf16>
  %wide = buffer.view %floats[%start] : buffer -> view<2x@N@xf32>
  %x = vector.load %narrow[%id, 0] : view<2x@N@xf16> -> vector<@N@xf16>
  %y = vector.load %wide[%id, 0] : view<2x@N@xf32> -> vector<@N@xf32>
  %widened = vector.extf %x : vector<@N@xf16> to vector<@N@xf32>
  %narrowed = vector.fptrunc %y : vector<@N@xf32> to vector<@N@xf16>
  vector.store %widened, %wide[%id, 0] : vector<@N@xf32>, view<2x@N@xf32>
  vector.store %narrowed, %narrow[%id, 0] : vector<@N@xf16>, view<2x@N@xf16>
  kernel.return
})";

static Job jobWithLanes(int lanes) {
  return {.sources = {{"narrow.loom", source}},
          .defines = {{"N", std::to_string(lanes)}},
          .targets = {"gfx1100", "gfx1101"}};
}

/// Without this workaround, LLVM's instruction selector gives up on five lanes.
static Job fatalJob() {
  Job job = jobWithLanes(5);
  job.withoutWorkarounds = {"odd-conversions"};
  return job;
}

/// The texts cannot be compared, as LLVM's hold addresses.
static std::vector<std::string> idsOf(const Compilation &compilation) {
  std::vector<std::string> ids(compilation.diagnostics.size());
  std::ranges::transform(compilation.diagnostics, ids.begin(), &Message::id);
  return ids;
}

TEST(Embedding, ThreadsCompileAtOnceAndGetTheSameBytes) {
  std::vector<Job> jobs{jobWithLanes(2), jobWithLanes(5), jobWithLanes(2),
                        fatalJob(),      jobWithLanes(0), jobWithLanes(4)};
  jobs.back().variants = {{.defines = {{"N", "3"}}}, {.defines = {{"N", "8"}}}};
  constexpr size_t rounds = 3;
  std::vector<std::future<Compilation>> running(rounds * jobs.size());
  for (size_t i = 0; i < running.size(); ++i)
    running[i] = std::async(std::launch::async,
                            [&, i] { return compile(jobs[i % jobs.size()], {.threads = 2}); });
  for (const auto &compilation : running)
    compilation.wait();

  std::vector<bool> succeeded;
  for (size_t job = 0; job < jobs.size(); ++job) {
    Compilation alone = compile(jobs[job], {.threads = 1});
    succeeded.push_back(alone.succeeded);
    for (size_t i = job; i < running.size(); i += jobs.size()) {
      Compilation together = running[i].get();
      EXPECT_EQ(together.succeeded, alone.succeeded) << job;
      EXPECT_TRUE(together.output == alone.output) << job;
      EXPECT_EQ(idsOf(together), idsOf(alone)) << job;
    }
  }
  EXPECT_THAT(succeeded, ElementsAre(true, true, true, false, false, true));
}

TEST(Embedding, AFatalErrorOnAnyThreadFailsOnlyItsJob) {
  // Each target waits for the other, so one of them is on a thread that the compiler started.
  std::latch bothLowered(2);
  auto meet = [&](std::string_view stage, auto) {
    if (stage == "lower")
      bothLowered.arrive_and_wait();
  };
  Compilation failed = compile(fatalJob(), {.threads = 2, .log = meet});
  EXPECT_FALSE(failed.succeeded);
  ASSERT_FALSE(failed.diagnostics.empty());
  for (const Message &message : failed.diagnostics) {
    EXPECT_EQ(message.id, "BackEndFailure");
    EXPECT_THAT(message.text, HasSubstr("code generation failed: Cannot select"));
  }
  EXPECT_TRUE(compile(jobWithLanes(5)).succeeded);
}

TEST(Embedding, TargetsTakeTurnsIfNoThreadCanStart) {
  Job job = jobWithLanes(2);
  job.emit = Emit::Asm;
  std::string expected = compile(job, {.threads = 1}).output;
  ThreadsCannotStart shortage;
  Compilation compilation = compile(job, {.threads = 2});
  EXPECT_TRUE(compilation.succeeded) << formatMessages(compilation.diagnostics);
  EXPECT_TRUE(compilation.output == expected);
}

TEST(Embedding, RunningOutOfMemoryIsAMessage) {
  Message expected{.text = "out of memory"};
  EXPECT_EQ(runContained([] { llvm::report_bad_alloc_error("Allocation failed"); }), expected);
  EXPECT_EQ(runContained([] { throw std::bad_alloc(); }), expected);
  EXPECT_EQ(runContained([] {}), std::nullopt);
}

static std::vector<void (*)(int)> signalHandlers() {
  std::vector<void (*)(int)> handlers;
  for (int signal = 1; signal < SIGRTMIN; ++signal)
    if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0)
      handlers.push_back(action.sa_handler);
  return handlers;
}

/// Taken before any test has compiled.
static const std::vector<void (*)(int)> handlersOfHost = signalHandlers();

TEST(Embedding, SignalsStayTheHosts) {
  auto check = [](std::string_view stage, auto) {
    EXPECT_EQ(signalHandlers(), handlersOfHost) << stage;
  };
  EXPECT_TRUE(compile(jobWithLanes(2), {.log = check}).succeeded);
  EXPECT_FALSE(compile(fatalJob()).succeeded);
  {
    CrashContainment containsCrashes;
    EXPECT_NE(signalHandlers(), handlersOfHost);
  }
  EXPECT_EQ(signalHandlers(), handlersOfHost);
}

TEST(Embedding, EachJobHasItsOwnLog) {
  std::vector<std::string> stages;
  Job job = jobWithLanes(2);
  job.targets.resize(1);
  compile(job, {.log = [&](std::string_view stage, auto) { stages.emplace_back(stage); }});
  compile(job);
  EXPECT_THAT(stages, ElementsAre("parse", "specialise", "lower", "optimise", "generate", "link"));
}

} // namespace hrx
