#include "hrx/Driver/Cache.h"

#include "CacheFormat.h"

#include "hrx/Compiler/BuildId.h"
#include "hrx/Support/File.h"
#include "hrx/Support/Outputs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace hrx {

using namespace llvm;
namespace fs = std::filesystem;

// The folder may hold anything. Only files with these names are the cache's to change or remove.
static constexpr StringLiteral entrySuffix = ".hrxc-entry";
static constexpr StringLiteral stampName = "last-pruned.hrxc-stamp";

static bool isEntryName(StringRef name) {
  return name.consume_back(entrySuffix) && name.size() == 2 * LLVM_BLAKE3_OUT_LEN &&
         all_of(name, isHexDigit);
}

static std::string hashOf(StringRef first, StringRef second) {
  BLAKE3 hasher;
  hasher.update(first);
  hasher.update(second);
  return toHex(hasher.final(), /*LowerCase=*/true);
}

/// An entry is the hash of its key and its body, then the body.
static std::optional<Compilation> readEntry(const std::string &path, StringRef key) {
  Result<std::string> entry = readWholeFile(path);
  if (!entry)
    return std::nullopt;
  StringRef body = StringRef(*entry).substr(key.size());
  Compilation compilation;
  if (!entry->starts_with(hashOf(key, body)) || !decode(compilation, body))
    return std::nullopt;
  return compilation;
}

static Error writeEntry(const std::string &path, StringRef key, const Compilation &compilation) {
  std::string body;
  encode(compilation, body);
  Status written = writePrivateFile({path, hashOf(key, body) + body});
  return written ? Error::success() : createStringError(written.failure().message);
}

static fs::file_time_type now() { return fs::file_time_type::clock::now(); }

static void touch(const fs::path &path) {
  std::error_code ignored;
  fs::last_write_time(path, now(), ignored);
}

/// A scan takes time in proportion to the cache's size, so a larger one is scanned less often.
static bool claimScan(const CacheOptions &options) {
  constexpr uint64_t bytesPerSecondOfInterval = 16 << 20;
  std::chrono::duration<double> interval(options.maxBytes / bytesPerSecondOfInterval);
  fs::path stamp = fs::path(options.directory) / stampName.str();
  std::error_code absent;
  if (auto last = fs::last_write_time(stamp, absent); !absent && abs(now() - last) < interval)
    return false;
  // Even if this fails, since a full disk is when pruning helps most.
  std::ignore = writePrivateFile({stamp, ""});
  return true;
}

/// LLVM's own pruning would remove every file whose name starts with `Thin-` or `llvmcache-`.
static void prune(const CacheOptions &options) {
  struct Entry {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  uint64_t total = 0;
  std::error_code failed, gone;
  for (fs::directory_iterator file(options.directory, failed), end; !failed && file != end;
       file.increment(failed)) {
    removeIfAbandoned(file->path());
    if (!isEntryName(file->path().filename().native()))
      continue;
    if (Entry entry{file->last_write_time(gone), file->file_size(gone), file->path()}; !gone)
      total += entries.emplace_back(std::move(entry)).bytes;
  }

  uint64_t limit = options.maxBytes;
  if (fs::space_info disk = fs::space(options.directory, failed); !failed)
    limit = std::min<uint64_t>(limit, (disk.available + total) / 4 * 3);
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry &entry : entries)
    if ((total > limit || now() - entry.used > std::chrono::days(30)) &&
        fs::remove(entry.path, gone))
      total -= entry.bytes;
}

/// Leaves `result` empty if it fails before compiling.
static Error fetchOrCompile(const Job &job, const CompileOptions &compiling,
                            const CacheOptions &options, std::optional<Compilation> &result) {
  StringRef buildId = compilerBuildId();
  if (buildId.empty())
    return createStringError("the compiler was linked without a build id");
  std::string encodedJob;
  encode(job, encodedJob);
  std::string key = hashOf(buildId, encodedJob);

  std::string path = fs::path(options.directory) / (key + entrySuffix.str());
  if ((result = readEntry(path, key))) {
    touch(path);
    return Error::success();
  }
  if (std::error_code failure = sys::fs::create_directories(options.directory))
    return errorCodeToError(failure);

  result = compile(job, compiling);
  if (!result->succeeded)
    return Error::success();
  Error written = writeEntry(path, key, *result);
  if (claimScan(options))
    prune(options);
  return written;
}

Compilation compileWithCache(const Job &job, const CompileOptions &compiling,
                             const CacheOptions &options, std::ostream &messages) {
  std::optional<Compilation> result;
  // Whoever watches the passes wants them to run, and printed IR would crowd out other entries.
  if (!options.directory.empty() && job.printAfter.empty() && !job.verifyEach)
    if (Error error = fetchOrCompile(job, compiling, options, result))
      messages << "hrxc: warning: cannot use the cache in '" << options.directory
               << "': " << StringRef(toString(std::move(error))).trim().str() << '\n';
  return result ? std::move(*result) : compile(job, compiling);
}

} // namespace hrx
