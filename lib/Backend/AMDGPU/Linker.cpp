// lld, in this process and without temporary files.
#include "hrx/Backend/AMDGPU/CodeGen.h"
#include "hrx/Backend/AMDGPU/MergeObjects.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ObjCopy/CommonConfig.h"
#include "llvm/ObjCopy/ELF/ELFConfig.h"
#include "llvm/ObjCopy/ELF/ELFObjcopy.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"

#include <future>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace hrx {

using namespace llvm;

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
  std::lock_guard lock(mutex);
  std::string inputPath = pathOf(input), outputPath = pathOf(output), messages;
  raw_string_ostream stream(messages);
  SmallVector<const char *> arguments{"ld.lld", "--threads=1"};
  append_range(arguments, options);
  arguments.append({inputPath.c_str(), "-o", outputPath.c_str()});
  lld::Result result = lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}});
  return result.retCode == 0 ? Error::success() : createStringError(StringRef(messages).trim());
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
  if (pipe(ends) != 0)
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
