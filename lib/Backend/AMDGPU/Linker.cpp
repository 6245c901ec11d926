#include "Linker.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ObjCopy/CommonConfig.h"
#include "llvm/ObjCopy/ELF/ELFConfig.h"
#include "llvm/ObjCopy/ELF/ELFObjcopy.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <future>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace hrx {

using namespace llvm;

/// Every link would reset all of LLVM's options, while compiles on other threads read them. The
/// build sends lld's call here instead. There is nothing to undo, as no link sets an option.
void keepLLVMOptions() asm("__wrap_" HRX_RESET_OPTIONS_SYMBOL);
void keepLLVMOptions() {}

static Error copyWithSection(StringRef object, StringRef name, StringRef contents,
                             raw_ostream &out) {
  auto file = object::ELF64LEObjectFile::create({object, "kernels.o"});
  if (!file)
    return file.takeError();
  objcopy::CommonConfig config;
  config.AddSection.emplace_back(name, MemoryBuffer::getMemBuffer(contents, name, false));
  // `strip` keeps only the sections that are loaded.
  config.SetSectionFlags[name] = {name, objcopy::SecAlloc | objcopy::SecReadonly};
  return objcopy::elf::executeObjcopyOnBinary(config, {}, *file, out);
}

static std::string pathOf(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

static Error runLld(ArrayRef<const char *> options, int input, int output) {
  // lld keeps global state.
  static std::mutex mutex;
  static bool canRunAgain = true;
  std::lock_guard lock(mutex);
  if (!canRunAgain)
    return createStringError("an earlier fatal error has left lld unusable in this process");
  std::string inputPath = pathOf(input), outputPath = pathOf(output), messages;
  raw_string_ostream stream(messages);
  SmallVector<const char *> arguments{"ld.lld", "--threads=1"};
  append_range(arguments, options);
  arguments.append({inputPath.c_str(), "-o", outputPath.c_str()});
  // Crash recovery brings a fatal error back only as far as here, so the lock is released.
  lld::Result result = lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}});
  canRunAgain = result.canRunAgain;
  if (result.retCode == 0)
    return Error::success();
  return createStringError(messages.empty() ? "lld crashed" : StringRef(messages).trim());
}

static Expected<std::string> linkInMemory(ArrayRef<const char *> options, StringRef file) {
  int input = memfd_create("kernels.o", MFD_CLOEXEC);
  if (input < 0)
    return errorCodeToError(errnoAsErrorCode());
  raw_fd_ostream inputStream(input, /*shouldClose=*/true);
  inputStream << file;
  inputStream.flush();

  // lld would replace a regular file by renaming another, but it writes straight into a pipe.
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return errorCodeToError(errnoAsErrorCode());
  scope_exit closeReadEnd([&] { close(ends[0]); });
  SmallString<0> linked;
  std::future<Error> drained =
      std::async(std::launch::async, [&] { return sys::fs::readNativeFileToEOF(ends[0], linked); });
  Error error = runLld(options, input, ends[1]);
  close(ends[1]);
  if (Error both = joinErrors(std::move(error), drained.get()))
    return both;
  return std::string(linked);
}

Expected<std::string> linkCodeObject(StringRef object, StringRef sectionName,
                                     StringRef sectionContents) {
  std::string withSection;
  raw_string_ostream stream(withSection);
  if (Error error = copyWithSection(object, sectionName, sectionContents, stream))
    return error;
  return linkInMemory({"-shared", "--no-undefined"}, withSection);
}

Expected<std::string> linkRelocatable(StringRef archive) {
  return linkInMemory({"--relocatable", "--whole-archive"}, archive);
}

} // namespace hrx
