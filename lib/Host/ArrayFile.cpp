#include "hrx/Host/ArrayFile.h"
#include "ForeignFormats.h"
#include "Npz.h"
#include "hrx/Support/File.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <filesystem>

namespace hrx::host {

namespace fs = std::filesystem;

static std::string lowerCase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// In small letters, with its dot.
static std::string endingOf(const std::string &path) {
  std::string name = fs::path(path).filename();
  return lowerCase(name.substr(std::min(name.rfind('.'), name.size())));
}

ArraySource ArraySource::parse(const std::string &text) {
  constexpr std::string_view raw = "raw:";
  auto exists = [](const std::string &path) {
    std::error_code unreadable;
    return fs::exists(path, unreadable);
  };
  if (exists(text))
    return {text};
  if (text.starts_with(raw))
    return {.path = text.substr(raw.size()), .wantsBytes = true};
  for (size_t colon = text.rfind(':'); colon != text.npos && colon != 0;
       colon = text.rfind(':', colon - 1))
    if (exists(text.substr(0, colon)))
      return {text.substr(0, colon), text.substr(colon + 1)};
  return {text};
}

static Failure refuse(std::string_view format) {
  return {"this is " + std::string(format) +
          ", which cannot be read as an array; convert it to .npy, or write raw:PATH for the "
          "file's own bytes"};
}

static Result<ArrayFile> readArchive(const Npz &archive, const std::string &named,
                                     const std::string &usualMember) {
  std::vector<std::string> members = archive.members();
  std::string member = !named.empty() ? named : members.size() == 1 ? members[0] : usualMember;
  if (std::ranges::count(members, member) == 0)
    return Failure{"the archive has no array '" + member + "'; write PATH:NAME with one of " +
                   joinText(members)};
  Result<Array> array = archive.read(member);
  if (!array)
    return Failure{"array '" + member + "': " + array.failure().message};
  return ArrayFile{.array = std::move(*array), .hasOtherEntries = archive.entryCount() > 1};
}

static ArrayFile rawFile(std::string bytes) {
  uint64_t size = bytes.size();
  return {.array = {findElementType("u8"), {size}, std::move(bytes)}, .isRaw = true};
}

static Result<ArrayFile> decode(std::string bytes, const ArraySource &source,
                                const std::string &usualMember) {
  std::string ending = endingOf(source.path);
  if (Npz::mayStart(bytes)) {
    Result<Npz> archive = Npz::open(bytes);
    if (archive && !archive->members().empty())
      return readArchive(*archive, source.member, usualMember);
    if (archive)
      return refuse(formatByEnding(ending).value_or(
          "a ZIP archive without .npy files, such as a PyTorch checkpoint"));
    if (ending == ".npz" || Npz::startsWithArray(bytes))
      return archive.failure();
  }
  bool isNpy = startsAsNpy(bytes);
  if (!isNpy)
    for (auto format : {formatByEnding(ending), formatByContents(bytes, ending)})
      if (format)
        return refuse(*format);
  if (!source.member.empty())
    return Failure{"this is not a .npz archive, so it has no array '" + source.member + "'"};
  if (!isNpy && ending == ".npz")
    return Failure{"the file does not start as a .npz archive does"};
  if (!isNpy && ending != ".npy")
    return rawFile(std::move(bytes));
  Result<Array> array = decodeNpy(bytes);
  HRX_TRY(array);
  return ArrayFile{std::move(*array)};
}

/// A model's file may be larger than memory, so its start must be enough to refuse it.
static Status checkStart(const std::string &path) {
  constexpr size_t enoughToTell = 64;
  std::optional<std::string_view> format = formatByEnding(endingOf(path));
  if (std::error_code unreadable; !format || !fs::is_regular_file(path, unreadable))
    return {};
  Result<std::string> start = readWholeFile(path, enoughToTell);
  HRX_TRY(start);
  if (startsAsNpy(*start) || Npz::startsWithArray(*start))
    return {};
  return Failure{path + ": " + refuse(*format).message};
}

Result<ArrayFile> readArrayFile(const ArraySource &source, const std::string &usualMember) {
  if (!source.wantsBytes)
    HRX_TRY(checkStart(source.path));
  Result<std::string> bytes = readWholeFile(source.path);
  HRX_TRY(bytes);
  if (source.wantsBytes)
    return rawFile(std::move(*bytes));
  Result<ArrayFile> file = decode(std::move(*bytes), source, usualMember);
  if (!file)
    return Failure{source.path + ": " + file.failure().message};
  return file;
}

Result<ArrayFormat> formatToWrite(const std::string &path, ArrayFormat otherwise) {
  std::string ending = endingOf(path);
  if (lowerCase(fs::path(path).filename()).find(".npz:") != std::string::npos)
    return Failure{"cannot write '" + path + "': an archive is written whole, with one array"};
  if (std::optional<std::string_view> format = formatByEnding(ending))
    return Failure{"cannot write '" + path + "' as " + std::string(*format) +
                   "; end its name in .npy or .npz" +
                   (otherwise == ArrayFormat::Raw ? ", or in .bin for raw bytes" : "")};
  return ending == ".npy" ? ArrayFormat::Npy : ending == ".npz" ? ArrayFormat::Npz : otherwise;
}

Result<std::string> encodeArrayFile(const Array &array, const std::string &path,
                                    const std::string &member, ArrayFormat otherwise) {
  Result<ArrayFormat> format = formatToWrite(path, otherwise);
  HRX_TRY(format);
  if (*format == ArrayFormat::Npz)
    return encodeNpz(array, member);
  return *format == ArrayFormat::Npy ? encodeNpy(array) : array.bytes;
}

} // namespace hrx::host
