// The input is a source, then for each placeholder a zero byte and `NAME=TEXT` or `NAME:FORMULA`.
#include "Fuzzer.h"

#include "hrx/Compiler/Sources.h"

using namespace hrx;
using namespace mlir;

static Job jobFrom(StringRef input) {
  SmallVector<StringRef> parts;
  input.split(parts, '\0');
  Job job{.sources = {{"input.loom", parts.front().str()}}};
  for (StringRef part : llvm::drop_begin(parts)) {
    StringRef name = part.take_until([](char c) { return c == '=' || c == ':'; });
    std::string key = name.str();
    if (isPlaceholderName(name) && !job.defines.contains(key) && !job.lets.contains(key))
      (part.substr(name.size()).starts_with(":") ? job.lets : job.defines)[key] =
          part.substr(name.size() + 1);
  }
  return job;
}

/// The source map must lead from a byte of the result to the same byte where the user wrote it.
static void checkOrigin(const Job &job, const Source &source, size_t offset) {
  Location location = source.locate(source.text().substr(offset, 1));
  if (auto replaced = dyn_cast<FusedLoc>(location))
    location = replaced.getLocations().back();
  auto position = cast<FileLineColLoc>(location);
  std::string name = position.getFilename().strref().trim('@').str();
  if (job.lets.contains(name))
    return;
  StringRef text = job.defines.contains(name) ? job.defines.at(name) : job.sources.front().text;
  text.consume_front("\xEF\xBB\xBF");
  for (unsigned line = 1; line < position.getLine(); ++line)
    text = text.split('\n').second;
  DEMAND(text.substr(position.getColumn() - 1, 1) == source.text().substr(offset, 1));
}

static void fuzz(std::string_view input) {
  Job job = jobFrom(input);
  std::vector<Message> diagnostics;
  bool expanded = readExpandedSources(job, diagnostics, [&](ArrayRef<Source> sources, auto) {
    size_t size = sources.front().text().size();
    for (size_t offset = 0; offset < size; offset += size / 32 + 1)
      checkOrigin(job, sources.front(), offset);
    return true;
  });
  DEMAND(expanded || StringRef(formatMessages(diagnostics)).contains(": error: "));
}
