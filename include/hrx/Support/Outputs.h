// How every tool writes its files. docs/reference/diagnostics.md describes what users can rely on.
#pragma once

#include "hrx/Support/Result.h"

#include <cstdint>
#include <map>
#include <span>

namespace hrx {

/// Whether a path is `-`, a pipe, a device or an open descriptor such as /dev/stdout. These are
/// written in place, and nothing can stand beside them.
bool isStream(const std::string &path);
bool isStandardOutput(const std::string &path);

/// The same for all the names and links of a file, even before it exists.
struct FileIdentity {
  /// Of the folder, if the file is absent.
  uint64_t device = 0, inode = 0;
  /// Only if the file is absent.
  std::string name;

  auto operator<=>(const FileIdentity &) const = default;
};

/// The files that a command reads, which none of its outputs may touch.
class InputFiles {
public:
  /// `role` completes the words "would overwrite".
  void add(const std::string &path, const std::string &role = "an input");
  Status checkOutput(const std::string &path) const;

private:
  struct Input {
    std::string path, role;
  };
  std::map<FileIdentity, Input> inputs;
};

/// The places that a command writes, of which none may undo another.
class OutputPaths {
public:
  Status add(const std::string &path);
  bool contains(const std::string &path) const;

private:
  /// Whether each is written through an open descriptor, which several outputs can share.
  std::map<FileIdentity, bool> isShared;
};

struct OutputFile {
  std::string path;
  std::string contents;
};

/// Writes the streams. Then writes every file beside its place before renaming any, so a full disk
/// or a kill leaves the old ones whole, and two commands with the same outputs take turns. A file
/// keeps its owner and permissions, and a symbolic link is followed.
Status writeOutputs(std::span<const OutputFile> files);

/// Puts a file that only its owner can read in place of whatever has the name, even a link.
Status writePrivateFile(const OutputFile &file);

/// Removes the file if it is one that a killed command left beside an output.
void removeIfAbandoned(const std::string &path);

} // namespace hrx
