// What `--verify-each` and `--print-after` show of a pass that has a bug.
#include "hrx/Driver/Command.h"

#include "mlir/Pass/Pass.h"

#include <gmock/gmock.h>

#include <csignal>
#include <sstream>

namespace hrx {

using testing::HasSubstr;
using testing::Not;

static void (*bug)(mlir::Operation *module);

namespace {
struct FaultyPass : mlir::PassWrapper<FaultyPass, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FaultyPass)

  llvm::StringRef getArgument() const override { return "faulty"; }
  void runOnOperation() override { bug(getOperation()); }
};
} // namespace

/// The linker takes this in place of the library's, which has no work in the source below.
std::unique_ptr<mlir::Pass> createDropPrograms() { return std::make_unique<FaultyPass>(); }

static constexpr const char *source = R"(
kernel.def @idle() {
  %one = index.constant 1 : index
  kernel.launch.config workgroups(%one, %one, %one) workgroup_size(%one, %one, %one) : index
} launch() {
  kernel.return
})";

/// What hrxc would print to standard error. The job must fail.
static std::string messagesOf(Job job) {
  job.sources = {{"idle.loom", source}};
  job.emit = Emit::Llvm;
  std::ostringstream out, messages;
  EXPECT_FALSE(runCommand({.job = job, .outputPath = "-"}, {}, out, messages));
  EXPECT_EQ(out.str(), "");
  return messages.str();
}

static void breakTheIr(mlir::Operation *module) {
  module->setAttr("stray", mlir::UnitAttr::get(module->getContext()));
}

TEST(FaultyPass, VerifyEachStopsAtThePassThatBrokeTheIr) {
  bug = breakTheIr;
  std::string messages =
      messagesOf({.printAfter = {"faulty", "loom-shape-loops"}, .verifyEach = true});
  EXPECT_THAT(messages, HasSubstr("Failed (faulty)"));
  EXPECT_THAT(messages, HasSubstr("idle.loom:1:1: error: 'builtin.module' op can only contain"));
  EXPECT_THAT(messages, Not(HasSubstr("(loom-shape-loops)")));
}

TEST(FaultyPass, OnlyABuildWithAssertionsVerifiesEachPassUnasked) {
  bug = breakTheIr;
  std::string messages = messagesOf({.printAfter = {"faulty"}});
#ifdef NDEBUG
  EXPECT_THAT(messages, HasSubstr("FaultyPass (faulty)"));
#else
  EXPECT_THAT(messages, HasSubstr("FaultyPass Failed (faulty)"));
#endif
}

TEST(FaultyPass, TheIrThatWasPrintedSurvivesACrash) {
  bug = [](mlir::Operation *) { std::raise(SIGSEGV); };
  std::string messages = messagesOf({.printAfter = {"loom-resolve-programs"}});
  EXPECT_THAT(messages, HasSubstr("(loom-resolve-programs)"));
  EXPECT_THAT(messages, HasSubstr("loom.kernel \"idle\""));
  EXPECT_THAT(messages, testing::EndsWith("hrxc: error: the compiler crashed\n"));
}

} // namespace hrx
