#include "hrx/Artifact/Outputs.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <list>
#include <random>

namespace hrx {

namespace fs = std::filesystem;

namespace {
/// Removes its file unless that has been renamed.
struct StagedFile {
  ~StagedFile() { unlink(path.c_str()); }

  fs::path path;
  fs::path destination;
};
} // namespace

static Failure cannotWrite(const std::string &path, std::error_code reason) {
  return {"cannot write '" + path + "': " + reason.message()};
}

static Status writeTo(const fs::path &path, const OutputFile &file) {
  std::ofstream stream(path, std::ios::binary);
  stream << file.contents;
  stream.close();
  if (!stream)
    return cannotWrite(file.path, {errno, std::generic_category()});
  return {};
}

Status writeOutputs(std::span<const OutputFile> files) {
  std::list<StagedFile> temporaries;
  std::error_code error;
  for (const OutputFile &file : files) {
    if (fs::file_status status = fs::status(file.path, error);
        fs::exists(status) && !fs::is_regular_file(status)) {
      HRX_TRY(writeTo(file.path, file));
      continue;
    }
    // A symbolic link stays a link, and its target is replaced.
    fs::path destination = fs::weakly_canonical(file.path, error);
    if (error)
      return cannotWrite(file.path, error);
    // Not the process id: builds in containers may share a folder, and have the same one.
    std::random_device random;
    std::string name = ".hrx-" + std::to_string(uint64_t{random()} << 32 | random());
    temporaries.emplace_back(destination.parent_path() / name, destination);
    HRX_TRY(writeTo(temporaries.back().path, file));
  }
  for (const StagedFile &temporary : temporaries) {
    fs::rename(temporary.path, temporary.destination, error);
    if (error)
      return cannotWrite(temporary.destination, error);
  }
  return {};
}

} // namespace hrx
