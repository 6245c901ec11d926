#include "Destination.h"

#include <unistd.h>

#include <charconv>

namespace hrx {

namespace fs = std::filesystem;

/// /dev/stdout and /dev/fd lead to such a folder. Its links stand for open files, not for names.
static bool listsDescriptors(const fs::path &folder) {
  return folder.native().starts_with("/proc/") && folder.filename() == "fd";
}

static bool isOfThisProcess(const fs::path &folder) {
  std::error_code ignored;
  return folder.native().starts_with(fs::canonical("/proc/self", ignored).native() + "/");
}

Destination::Destination(const std::string &given) : path(given) {
  bool isDash = given == "-";
  if (struct stat status;
      (isDash ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status)) == 0)
    existing = status;
  else if (errno != ENOENT)
    error = lastError();
  if (isDash) {
    kind = OwnDescriptor;
    descriptor = STDOUT_FILENO;
    return;
  }
  if (existing && S_ISDIR(existing->st_mode))
    error = std::make_error_code(std::errc::is_a_directory);

  // `stat` has ruled out a cycle of links.
  while (!error) {
    fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
    if (error)
      return;
    std::string name = path.filename();
    path = folder / name;
    if (listsDescriptors(folder)) {
      kind = existing && isOfThisProcess(folder) ? OwnDescriptor : OtherDescriptor;
      std::from_chars(name.data(), name.data() + name.size(), descriptor);
      return;
    }
    std::error_code isNoLink;
    fs::path target = fs::read_symlink(path, isNoLink);
    if (isNoLink) {
      kind = existing && !S_ISREG(existing->st_mode) ? Special : File;
      return;
    }
    path = folder / target;
  }
}

std::optional<FileIdentity> Destination::identity() const {
  // hrx-check makes missing folders, after which `new/../k.loom` is k.loom.
  std::error_code failed;
  const Destination &place = error ? Destination(fs::weakly_canonical(path, failed)) : *this;
  if (failed)
    return std::nullopt;
  if (const std::optional<struct stat> &file = place.existing) {
    if (!S_ISREG(file->st_mode) && !place.isPipe())
      return std::nullopt;
    return FileIdentity{file->st_dev, file->st_ino};
  }
  if (struct stat folder; !place.error && stat(place.path.parent_path().c_str(), &folder) == 0)
    return FileIdentity{folder.st_dev, folder.st_ino, place.path.filename()};
  return FileIdentity{.name = place.path};
}

bool isStream(const std::string &path) { return Destination(path).kind != Destination::File; }

bool isStandardOutput(const std::string &path) {
  Destination place(path);
  return place.kind == Destination::OwnDescriptor && place.descriptor == STDOUT_FILENO;
}

void InputFiles::add(const std::string &path, const std::string &role) {
  Destination place(path == "-" ? "./-" : path);
  if (std::optional<FileIdentity> identity = place.identity(); identity && !place.isPipe())
    inputs.try_emplace(*identity, Input{path, role});
}

Status InputFiles::checkOutput(const std::string &path) const {
  std::optional<FileIdentity> identity = Destination(path).identity();
  auto found = identity ? inputs.find(*identity) : inputs.end();
  if (found == inputs.end())
    return {};
  const Input &input = found->second;
  return Failure{"the output '" + path + "' would overwrite " + input.role +
                 (input.path == path ? "" : ", '" + input.path + "'")};
}

Status OutputPaths::add(const std::string &path) {
  Destination place(path);
  std::optional<FileIdentity> identity = place.identity();
  if (!identity)
    return {};
  bool shares = place.kind >= Destination::OwnDescriptor;
  if (auto [found, isNew] = isShared.emplace(*identity, shares);
      !isNew && !(shares && found->second))
    return Failure{"two outputs would be written to '" + path + "'"};
  return {};
}

bool OutputPaths::contains(const std::string &path) const {
  std::optional<FileIdentity> identity = Destination(path).identity();
  return identity && isShared.contains(*identity);
}

} // namespace hrx
