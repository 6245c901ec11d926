// What no valid source can provoke: jobs that bring their thread down.
#include "../Inputs/ThreadsCannotStart.h"

#include "hrx/Driver/Batch.h"

#include "llvm/Support/ErrorHandling.h"

#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <sstream>

namespace hrx {

TEST(Batch, OutlivesJobsThatCrash) {
  std::vector<BatchJob> jobs{
      {"fatal", [](auto &, auto &) -> bool { llvm::report_fatal_error("Cannot select"); }},
      {"signal", [](auto &, auto &) { return std::raise(SIGSEGV) == 0; }},
      {"throw", [](auto &, auto &) -> bool { throw std::runtime_error("no memory"); }},
      {"good", [](auto &out, auto &) { return bool(out << "done"); }}};
  std::ostringstream out, messages;
  EXPECT_FALSE(runBatch(jobs, 1, false, out, messages));
  EXPECT_EQ(out.str(), "done");
  EXPECT_EQ(messages.str(), "hrxc: error: code generation failed: Cannot select\n"
                            "hrxc: fatal failed\n"
                            "hrxc: error: the compiler crashed\n"
                            "hrxc: signal failed\n"
                            "hrxc: error: no memory\n"
                            "hrxc: throw failed\n"
                            "hrxc: error: 3 of 4 jobs failed\n");
}

TEST(BatchDeathTest, FailsWithAMessageIfNoThreadCanStart) {
  std::vector<BatchJob> jobs{{"good", [](auto &, auto &) { return true; }}};
  std::ostringstream out, messages;
  ThreadsCannotStart shortage;
  EXPECT_EXIT(runBatch(jobs, 2, false, out, messages), testing::ExitedWithCode(1),
              "hrxc: error: .*pthread_create failed");
}

TEST(Batch, RunsJobsTogetherAndReportsThemInOrder) {
  std::promise<void> secondRan;
  auto first = [&](auto &out, auto &) {
    out << "first ";
    return secondRan.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready;
  };
  auto second = [&](auto &out, auto &) {
    out << "second";
    secondRan.set_value();
    return true;
  };
  std::ostringstream out, messages;
  EXPECT_TRUE(runBatch(std::vector<BatchJob>{{"", first}, {"", second}}, 2, false, out, messages));
  EXPECT_EQ(out.str(), "first second");
}

} // namespace hrx
