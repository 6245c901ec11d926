#include "hrx/Support/Outputs.h"
#include "hrx/Support/File.h"

#include <gmock/gmock.h>

#include <filesystem>

using namespace hrx;
using testing::HasSubstr;
namespace fs = std::filesystem;

static std::string failureOf(const auto &result) { return result ? "" : result.failure().message; }

TEST(Outputs, AreWrittenTogetherOrNotAtAll) {
  fs::path folder = fs::path(testing::TempDir()) / ("hrx-outputs-" + std::to_string(getpid()));
  fs::create_directory(folder);
  ASSERT_TRUE(writeOutputs({{{folder / "a", "old"}}}));
  fs::create_symlink("a", folder / "link");

  for (const fs::path &bad : {folder / "missing/b", folder, fs::path("/dev/full")})
    EXPECT_THAT(failureOf(writeOutputs({{{folder / "a", "new"}, {bad, "new"}}})),
                HasSubstr("cannot write '" + bad.string() + "': "));
  EXPECT_EQ(*readWholeFile(folder / "a"), "old");

  ASSERT_TRUE(writeOutputs({{{folder / "link", "new"}}}));
  EXPECT_EQ(*readWholeFile(folder / "a"), "new");
  EXPECT_EQ(fs::remove_all(folder), 3U) << "a temporary file was left";
}
