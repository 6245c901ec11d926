#include "AMDGPU/Linker.h"

#include "EmptyKernel.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/CrashRecoveryContext.h"

#include <gtest/gtest.h>

#include <iostream>

namespace hrx {
namespace {

std::string emptyKernel() { return cantFail(compileEmptyKernel({{}, {}})); }

std::string errorOfLinking(llvm::StringRef file) {
  return toString(linkRelocatable(file).takeError());
}

TEST(Linker, LeavesTheOptionsOfLLVMAlone) {
  static llvm::cl::opt<int> option("set-before-a-link", llvm::cl::init(1));
  option = 2;
  EXPECT_EQ(errorOfLinking(emptyKernel()), "");
  EXPECT_EQ(option, 2);
}

TEST(Linker, RunsAgainAfterAnOrdinaryError) {
  EXPECT_NE(errorOfLinking("not an object"), "");
  EXPECT_EQ(errorOfLinking(emptyKernel()), "");
}

/// In a child process, as lld is then of no use to other tests.
TEST(LinkerDeathTest, RefusesToRunAgainAfterAFatalError) {
  auto linkCorruptThenSound = [] {
    llvm::CrashRecoveryContext::Enable();
    std::string sound = emptyKernel(), corrupt = sound;
    corrupt[llvm::ELF::EI_CLASS] = llvm::ELF::ELFCLASSNONE;
    std::cerr << "first: " << errorOfLinking(corrupt) << '\n';
    std::cerr << "second: " << errorOfLinking(sound) << '\n';
    std::_Exit(EXIT_SUCCESS);
  };
  EXPECT_EXIT(linkCorruptThenSound(), testing::ExitedWithCode(EXIT_SUCCESS),
              "first: .*corrupted ELF file.*second: an earlier fatal error has left lld unusable");
}

} // namespace
} // namespace hrx
