#include "hrx/Support/Outputs.h"
#include "DeferredSignals.h"
#include "StagedFile.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace hrx {

static constexpr mode_t ownerOnly = S_IRUSR | S_IWUSR;

static Status check(const OutputFile &file, std::error_code reason) {
  if (!reason)
    return {};
  return Failure{"cannot write " +
                 (file.path == "-" ? "to standard output" : "'" + file.path + "'") + ": " +
                 reason.message()};
}

static std::error_code writeInPlace(const Destination &place, std::string_view contents) {
  if (place.kind == Destination::OwnDescriptor)
    return writeAll(place.descriptor, contents);
  int appends = place.kind == Destination::OtherDescriptor ? O_APPEND : 0;
  int descriptor = open(place.path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC | appends);
  if (descriptor < 0)
    return lastError();
  std::error_code error = writeAll(descriptor, contents);
  close(descriptor);
  return error;
}

namespace {
struct Replacement {
  const OutputFile &file;
  const Destination &place;
  StagedFile staged{place.path};
};
} // namespace

static Status replaceFiles(std::span<const OutputFile> files, std::span<const Destination> places) {
  DeferredSignals signals;
  std::deque<Replacement> replacements;
  std::vector<Replacement *> byPath;
  for (size_t i = 0; i < files.size(); ++i)
    if (places[i].kind == Destination::File)
      byPath.push_back(&replacements.emplace_back(files[i], places[i]));
  // All writers lock in one order, so no two wait for each other.
  std::ranges::sort(byPath, {}, [](const Replacement *one) { return one->place.path; });
  for (Replacement *one : byPath)
    HRX_TRY(check(one->file, one->staged.create(one->place.existing ? ownerOnly : DEFFILEMODE)));

  for (auto &[file, place, staged] : replacements) {
    HRX_TRY(check(file, staged.write(file.contents)));
    if (place.existing)
      HRX_TRY(check(file, staged.copyPermissions(*place.existing)));
  }
  for (auto &[file, place, staged] : replacements)
    HRX_TRY(check(file, staged.rename()));
  return {};
}

Status writeOutputs(std::span<const OutputFile> files) {
  OutputPaths paths;
  std::vector<Destination> places;
  for (const OutputFile &file : files) {
    HRX_TRY(check(file, places.emplace_back(file.path).error));
    HRX_TRY(paths.add(file.path));
  }
  // First, since a pipe may block for ever, or end the process.
  for (size_t i = 0; i < files.size(); ++i)
    if (places[i].kind != Destination::File)
      HRX_TRY(check(files[i], writeInPlace(places[i], files[i].contents)));
  return replaceFiles(files, places);
}

Status writePrivateFile(const OutputFile &file) {
  DeferredSignals signals;
  StagedFile staged(file.path);
  HRX_TRY(check(file, staged.create(ownerOnly)));
  HRX_TRY(check(file, staged.write(file.contents)));
  return check(file, staged.rename());
}

} // namespace hrx
