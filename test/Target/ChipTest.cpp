// What any new row of the chip table must satisfy.
#include "hrx/Target/MatrixForms.h"

#include "llvm/TargetParser/TargetParser.h"

#include <gtest/gtest.h>

namespace hrx {
namespace {

TEST(Chip, EachRowAgreesWithLlvm) {
  using namespace llvm::AMDGPU;
  for (const Chip &chip : Chip::all()) {
    SCOPED_TRACE(chip.name.str());
    EXPECT_EQ(Chip::named(chip.name), &chip);
    GPUKind kind = parseArchAMDGCN(chip.name);
    ASSERT_NE(kind, GK_NONE);
    EXPECT_EQ(chip.family.hasWaveSize(32), (getArchAttrAMDGCN(kind) & FEATURE_WAVE32) != 0);
  }
}

TEST(Chip, AMemberHasAllThatItsGenericTargetHas) {
  for (const Chip &chip : Chip::all()) {
    if (chip.family.name.empty())
      continue;
    SCOPED_TRACE(chip.name.str());
    const Chip *generic = Chip::named(chip.family.name);
    ASSERT_TRUE(generic && generic->isGeneric());
    EXPECT_EQ(generic->family.matrixUnits & ~chip.family.matrixUnits, 0U);
    EXPECT_EQ(generic->family.defaultWaveSize, chip.family.defaultWaveSize);
    EXPECT_LE(generic->family.limits.workgroupBytes, chip.family.limits.workgroupBytes);
  }
}

TEST(Chip, EachMatrixFormBelongsToAChip) {
  for (const MatrixForm &form : MatrixForm::all())
    EXPECT_TRUE(llvm::any_of(Chip::all(), [&](const Chip &chip) {
      return (chip.family.matrixUnits & form.unit) != 0 && chip.family.hasWaveSize(form.waveSize);
    })) << form.intrinsic.str();
}

TEST(Chip, KnowsTheWaveSizeOfChipsOutsideTheTable) {
  EXPECT_EQ(defaultWaveSizeOf("gfx908"), 64U);
  EXPECT_EQ(defaultWaveSizeOf("gfx1010"), 32U);
  EXPECT_EQ(defaultWaveSizeOf("vulkan"), std::nullopt);
}

TEST(Chip, AGridIsBoundedInWorkgroupsAndInWorkItems) {
  ChipLimits limits = Chip::fallback().family.limits;
  limits.gridWorkgroups[1] = 65535;
  EXPECT_EQ(limits.mostWorkgroups(0, 256), (1 << 24) - 1);
  EXPECT_EQ(limits.mostWorkgroups(1, 256), 65535);
}

} // namespace
} // namespace hrx
