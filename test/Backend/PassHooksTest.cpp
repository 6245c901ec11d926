#include "EmptyKernel.h"

#include <gmock/gmock.h>

namespace hrx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string errorWith(PassHooks hooks) {
  return toString(compileEmptyKernel(std::move(hooks)).takeError());
}

std::vector<int> taken;
template <int Number, typename Unit = llvm::Function> void note(Unit &) { taken.push_back(Number); }

TEST(PassHooks, TakesEachStepAtItsPass) {
  taken.clear();
  EXPECT_EQ(errorWith({{},
                       {{"si-insert-waitcnts", note<5, llvm::MachineFunction>},
                        {"amdgpu-late-codegenprepare", note<3>},
                        {"amdgpu-late-codegenprepare", note<4>},
                        {"Float2IntPass", note<2>},
                        {optimiser, note<1>}}}),
            "");
  EXPECT_THAT(taken, ElementsAre(1, 2, 3, 4, 5));
}

TEST(PassHooks, FailsIfThePassOfAStepIsNeverMet) {
  EXPECT_THAT(errorWith({{}, {{"renamed", note<1>}}}), HasSubstr("LLVM has no pass 'renamed'"));
}

TEST(PassHooks, FailsIfThePassOfAChangeIsNeverMet) {
  EXPECT_EQ(errorWith({PassChange{"loop-reduce", nullptr}, {}}), "");
  EXPECT_THAT(errorWith({PassChange{"renamed", nullptr}, {}}),
              HasSubstr("LLVM has no pass 'renamed'"));
}

} // namespace
} // namespace hrx
