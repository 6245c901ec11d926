#include "StagedFile.h"
#include "DeferredSignals.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <thread>
#include <tuple>
#include <utility>

namespace hrx {

namespace fs = std::filesystem;

static constexpr std::string_view namePrefix = ".hrx-staged-";

static std::error_code interrupted() { return std::make_error_code(std::errc::interrupted); }

std::error_code writeAll(int descriptor, std::string_view contents) {
  constexpr size_t bytesBetweenChecks = 16 << 20;
  while (!contents.empty()) {
    if (DeferredSignals::arePending())
      return interrupted();
    ssize_t written =
        ::write(descriptor, contents.data(), std::min(contents.size(), bytesBetweenChecks));
    if (written >= 0)
      contents.remove_prefix(written);
    else if (pollfd room{descriptor, POLLOUT}; errno == EAGAIN)
      poll(&room, 1, -1);
    else if (errno != EINTR)
      return lastError();
  }
  return {};
}

static bool stillHasName(int descriptor, const fs::path &path) {
  struct stat opened, named;
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// Succeeds too if the file is in use, or gone.
static std::error_code removeUnlessLocked(const fs::path &path) {
  // NFS locks only what is open for writing, but the file may have become read-only.
  constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int descriptor = open(path.c_str(), O_RDWR | flags);
  if (descriptor < 0 && errno == EACCES)
    descriptor = open(path.c_str(), O_RDONLY | flags);
  if (descriptor < 0)
    return errno == ENOENT ? std::error_code() : lastError();
  bool failed = flock(descriptor, LOCK_EX | LOCK_NB) != 0
                    ? errno != EWOULDBLOCK
                    : stillHasName(descriptor, path) && unlink(path.c_str()) != 0;
  std::error_code error = failed ? lastError() : std::error_code();
  close(descriptor);
  return error;
}

void removeIfAbandoned(const std::string &path) {
  std::string name = fs::path(path).filename();
  if (name.starts_with(namePrefix) &&
      name.find_first_not_of("0123456789-", namePrefix.size()) == name.npos)
    std::ignore = removeUnlessLocked(path);
}

StagedFile::StagedFile(fs::path place) : destination(std::move(place)) {
  // A hash, since the name may be as long as a name can be. Another user's could not be removed.
  size_t hash = std::hash<std::string>()(destination.filename());
  path = destination.parent_path() /
         (std::string(namePrefix) + std::to_string(geteuid()) + "-" + std::to_string(hash));
}

StagedFile::~StagedFile() {
  if (descriptor < 0)
    return;
  unlink(path.c_str());
  close(descriptor);
}

std::error_code StagedFile::create(mode_t mode) {
  for (; !DeferredSignals::arePending();
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    int created = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (created < 0) {
      if (std::error_code error = errno == EEXIST ? removeUnlessLocked(path) : lastError())
        return error;
      continue;
    }
    // Until it is locked, another writer may take it for abandoned.
    flock(created, LOCK_EX);
    if (stillHasName(created, path)) {
      descriptor = created;
      return {};
    }
    close(created);
  }
  return interrupted();
}

std::error_code StagedFile::write(std::string_view contents) const {
  if (std::error_code error = writeAll(descriptor, contents))
    return error;
  // NFS reports a full disk at a close. Closing a copy keeps the lock.
  return close(dup(descriptor)) == 0 ? std::error_code() : lastError();
}

std::error_code StagedFile::copyPermissions(const struct stat &old) const {
  mode_t mode = old.st_mode & ACCESSPERMS;
  bool keepsGroup = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                    fchown(descriptor, uid_t(-1), old.st_gid) == 0;
  // Another group gets only what everyone had.
  if (!keepsGroup)
    mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3;

  constexpr const char *accessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, 0);
  ssize_t size =
      keepsGroup ? getxattr(destination.c_str(), accessList, list.data(), list.size()) : 0;
  if (size > 0)
    return fsetxattr(descriptor, accessList, list.data(), size, 0) == 0 ? std::error_code()
                                                                        : lastError();
  // The folder may have handed down a list that the old file did not have.
  fremovexattr(descriptor, accessList);
  // This fails only where files have no modes of their own, as on FAT.
  fchmod(descriptor, mode);
  return {};
}

std::error_code StagedFile::rename() {
  if (std::rename(path.c_str(), destination.c_str()) != 0)
    return lastError();
  close(std::exchange(descriptor, -1));
  return {};
}

} // namespace hrx
