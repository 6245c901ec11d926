#include "hrx/Compiler/BuildId.h"

#include <gtest/gtest.h>

std::string_view buildIdInSharedModule();

TEST(BuildId, IsThatOfTheModuleWhichHoldsTheCompiler) {
  EXPECT_EQ(buildIdInSharedModule(), "\x01\x23\x45\x67\x89");
  EXPECT_NE(hrx::compilerBuildId(), buildIdInSharedModule());
  EXPECT_FALSE(hrx::compilerBuildId().empty());
}
