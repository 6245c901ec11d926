#include "hrx/Support/File.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace hrx {

Result<std::string> readWholeFile(const std::string &path, size_t maxBytes) {
  std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string contents;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get()) && contents.size() < maxBytes) {
    size_t wanted = std::min(block.size(), maxBytes - contents.size());
    contents.append(block.data(), std::fread(block.data(), 1, wanted, file.get()));
  }
  if (!file || std::ferror(file.get()))
    return Failure{"cannot read '" + path + "': " + std::generic_category().message(errno)};
  return contents;
}

std::string_view whatInsteadOfText(std::string_view contents) {
  static constexpr std::pair<std::string_view, std::string_view> magics[] = {
      {"\xFF\xFE", "UTF-16"},
      {"\xFE\xFF", "UTF-16"},
      {"LOOM", "Loom bytecode"},
      {"\177ELF", "compiled code"},
      {"__CLANG_OFFLOAD_BUNDLE__", "compiled code"}};
  if (contents.find('\0') == contents.npos)
    return "";
  for (auto [magic, format] : magics)
    if (contents.starts_with(magic))
      return format;
  return "binary or UTF-16";
}

Result<std::string> readTextFile(const std::string &path, std::string_view kind) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  Result<std::string> text = readWholeFile(path, maxTextBytes + 1);
  HRX_TRY(text);
  if (std::string format(whatInsteadOfText(*text)); !format.empty())
    return Failure{"'" + path + "' is " + format + ", not " + std::string(kind) + " in UTF-8"};
  if (text->size() > maxTextBytes)
    return Failure{"the size of '" + path + "' in bytes is past the limit of " +
                   std::to_string(maxTextBytes)};
  return text->substr(text->starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
}

} // namespace hrx
