// What --report shows for a back end that leaves registers and machine code to the driver.
#include "Compiler/Report.h"

#include <gmock/gmock.h>

namespace hrx {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

static KernelReport withOnlyMemory() {
  return {.entry = {.name = "k",
                    .target = "other",
                    .resources = {.ldsBytes = 256, .scratchBytes = 8, .codeBytes = 100}}};
}

TEST(Report, TheTableHasADashForWhatIsUnknown) {
  EXPECT_EQ(formatReport(withOnlyMemory(), ReportFormat::Table),
            "kernel  target  VGPRs  SGPRs  LDS  scratch  code  waves/SIMD  limited by"
            "  valu  salu  vmem  smem  lds  wait\n"
            "k       other       -      -  256        8   100           -           -"
            "     -     -     -     -    -     -\n");
}

TEST(Report, JsonHasNoKeyForWhatIsUnknown) {
  EXPECT_THAT(formatReport(withOnlyMemory(), ReportFormat::Json),
              AllOf(HasSubstr(R"("lds_bytes": 256)"), Not(HasSubstr("gprs")),
                    Not(HasSubstr("waves")), Not(HasSubstr("instructions"))));
}

} // namespace hrx
