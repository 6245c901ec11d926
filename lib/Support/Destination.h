// Where a path leads.
#pragma once

#include "hrx/Support/Outputs.h"

#include <sys/stat.h>

#include <filesystem>

namespace hrx {

struct Destination {
  enum Kind : uint8_t {
    /// A regular file, or nothing yet.
    File,
    /// A pipe or a device.
    Special,
    /// A file that this process has open.
    OwnDescriptor,
    /// One that another has, such as /proc/1/fd/1.
    OtherDescriptor
  };

  /// Follows symbolic links, even those whose target is absent.
  explicit Destination(const std::string &given);

  /// Empty for a device, which anyone can share, and for a path that leads nowhere.
  std::optional<FileIdentity> identity() const;
  bool isPipe() const { return existing && S_ISFIFO(existing->st_mode); }

  Kind kind = File;
  std::filesystem::path path;
  int descriptor = -1;
  std::optional<struct stat> existing;
  /// Why nothing can be written there, if that is plain already.
  std::error_code error;
};

inline std::error_code lastError() { return {errno, std::generic_category()}; }

} // namespace hrx
