#include "hrx/Driver/Cache.h"

#include "Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Caching.h"
#include "llvm/Support/FileSystem.h"

namespace hrx {

using namespace llvm;

/// LLVM prunes only files with this prefix. Temporary ones bear it too, since a kill leaves them.
static constexpr StringLiteral filePrefix = "llvmcache-";

/// The linker's hash of this program, which holds LLVM and the maths library too. The file is
/// mapped, so only its headers are read.
static Expected<std::string> ownBuildId() {
  auto file = MemoryBuffer::getFile("/proc/self/exe", false, /*RequiresNullTerminator=*/false);
  if (!file)
    return createFileError("/proc/self/exe", file.getError());
  auto program = object::ObjectFile::createELFObjectFile(**file, /*InitContent=*/false);
  if (!program)
    return program.takeError();
  object::BuildIDRef id = object::getBuildID(program->get());
  if (id.empty())
    return createStringError("this program was linked without a build id");
  return toHex(id);
}

static std::string hashOf(StringRef first, StringRef second) {
  BLAKE3 hasher;
  hasher.update(first);
  hasher.update(second);
  return toHex(hasher.final(), /*LowerCase=*/true);
}

/// An entry is the hash of its key and its body, then the body.
static std::optional<Compilation> readEntry(StringRef key, StringRef entry) {
  StringRef body = entry.substr(key.size());
  Compilation compilation;
  if (!entry.starts_with(hashOf(key, body)) || !decode(compilation, body))
    return std::nullopt;
  return compilation;
}

static Error writeEntry(const AddStreamFn &addStream, StringRef key,
                        const Compilation &compilation) {
  std::string body;
  encode(compilation, body);
  Expected<std::unique_ptr<CachedFileStream>> entry = addStream(0, key);
  if (!entry)
    return entry.takeError();
  auto &file = static_cast<raw_fd_ostream &>(*(*entry)->OS);
  (file << hashOf(key, body) << body).flush();
  // LLVM aborts on a stream that is closed in error or not committed. The hash rejects a short one.
  std::error_code failure = file.error();
  file.clear_error();
  return joinErrors(errorCodeToError(failure), (*entry)->commit());
}

static void prune(const CacheOptions &options) {
  // A scan takes time in proportion to the cache's size, so a larger one is scanned less often.
  constexpr uint64_t bytesPerSecondOfInterval = 16 << 20;
  CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(options.maxBytes / bytesPerSecondOfInterval);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = options.maxBytes;
  pruneCache(options.directory, policy);
}

/// Leaves `result` empty if it fails before compiling.
static Error fetchOrCompile(const Job &job, unsigned threads, const CacheOptions &options,
                            std::optional<Compilation> &result) {
  Expected<std::string> buildId = ownBuildId();
  if (!buildId)
    return buildId.takeError();
  std::string encodedJob;
  encode(job, encodedJob);
  std::string key = hashOf(*buildId, encodedJob);

  Expected<FileCache> cache =
      localCache("hrxc", filePrefix + "partial", options.directory,
                 [&](unsigned, const Twine &, std::unique_ptr<MemoryBuffer> entry) {
                   if (!result)
                     result = readEntry(key, entry->getBuffer());
                 });
  if (!cache)
    return cache.takeError();
  Expected<AddStreamFn> addStream = (*cache)(0, key, key);
  if (addStream && !*addStream && !result) {
    // The entry is corrupt, and LLVM offers a stream only for one that is absent.
    if (std::error_code failure = sys::fs::remove(options.directory + "/" + filePrefix + key))
      return errorCodeToError(failure);
    addStream = (*cache)(0, key, key);
  }
  if (!addStream || !*addStream)
    return addStream.takeError();

  result = compile(job, threads);
  if (!result->succeeded)
    return Error::success();
  Error written = writeEntry(*addStream, key, *result);
  prune(options);
  return written;
}

Compilation compileWithCache(const Job &job, unsigned threads, const CacheOptions &options,
                             std::ostream &messages) {
  std::optional<Compilation> result;
  if (!options.directory.empty())
    if (Error error = fetchOrCompile(job, threads, options, result))
      messages << "hrxc: warning: cannot use the cache in '" << options.directory
               << "': " << StringRef(toString(std::move(error))).trim().str() << '\n';
  return result ? std::move(*result) : compile(job, threads);
}

} // namespace hrx
