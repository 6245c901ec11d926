#pragma once

#include "Destination.h"

#include <string_view>

namespace hrx {

/// The next contents of a file, beside it under a hidden name. That name follows from the file's,
/// and its writer holds a lock. So a second writer waits, and can tell what a killed one left.
class StagedFile {
public:
  explicit StagedFile(std::filesystem::path destination);
  StagedFile(const StagedFile &) = delete;
  /// Removes the file unless it has been renamed.
  ~StagedFile();

  /// The umask applies to `mode`.
  std::error_code create(mode_t mode);
  std::error_code write(std::string_view contents) const;
  /// Lets in those who could use the file that is replaced, and nobody else.
  std::error_code copyPermissions(const struct stat &old) const;
  std::error_code rename();

private:
  std::filesystem::path destination, path;
  int descriptor = -1;
};

/// Gives up if a deferred signal is pending.
std::error_code writeAll(int descriptor, std::string_view contents);

} // namespace hrx
