#include "hrx/Artifact/File.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace hrx {

Result<std::string> readWholeFile(const std::string &path) {
  std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string contents;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get()))
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  if (!file || std::ferror(file.get()))
    return Failure{"cannot read '" + path + "': " + std::generic_category().message(errno)};
  return contents;
}

} // namespace hrx
