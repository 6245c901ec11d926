#include "hrx/Driver/JobFiles.h"

#include "JsonFile.h"

#include "hrx/Dialect/Limits.h"
#include "hrx/Driver/Variants.h"
#include "hrx/Runtime/InstalledGpus.h"
#include "hrx/Support/File.h"

#include "llvm/ADT/STLExtras.h"

namespace hrx {

/// Nested objects give dotted keys, as in AMD's `loom-compile`.
static Status flatten(const JsonValue &object, const std::string &prefix, Job::Bindings &config) {
  for (const JsonValue &member : object.items) {
    std::string key = prefix + member.key;
    if (member.kind == JsonValue::Object)
      HRX_TRY(flatten(member, key + ".", config));
    else if (!member.isScalar())
      return Failure{"config '" + key + "' must be a number, a boolean or a string"};
    else if (!config.emplace(key, member.text).second)
      return Failure{"config '" + key + "' is given twice"};
  }
  return {};
}

/// The file's keys override those that `config` has.
static Status readConfigFile(const std::string &path, Job::Bindings &config) {
  Job::Bindings own;
  HRX_TRY(readJsonFile(path, [&](const JsonValue &json) {
    return json.kind == JsonValue::Object ? flatten(json, "", own)
                                          : Failure{"expected an object of config keys"};
  }));
  own.merge(config);
  config = std::move(own);
  return {};
}

Result<Job> loadJob(Job job, const JobFiles &files) {
  for (const std::string &path : files.sources) {
    // That much shows that it is too large.
    Result<std::string> text =
        readWholeFile(path == "-" ? "/dev/stdin" : path, limits::sourceBytes + 1);
    if (!text)
      return text.failure();
    job.sources.push_back({path == "-" ? "<stdin>" : path, std::move(*text)});
  }
  for (const auto &[name, path] : files.defines) {
    Result<std::string> text = readTextFile(path, "text");
    if (!text)
      return text.failure();
    // An editor's final line break would split a name that the placeholder is part of.
    job.defines[name] = text->substr(0, text->find_last_not_of("\r\n") + 1);
  }
  Job::Bindings fromFiles;
  for (const std::string &path : files.configs)
    HRX_TRY(readConfigFile(path, fromFiles));
  job.config.merge(fromFiles);
  if (!files.variants.empty()) {
    Result<std::vector<Variant>> variants = readVariants(files.variants);
    HRX_TRY(variants);
    job.variants = std::move(*variants);
  }
  if (std::erase(job.targets, "native") != 0) {
    Result<std::vector<std::string>> chips = runtime::installedGpus();
    if (!chips)
      return Failure{"--target native needs a GPU: " + chips.failure().message};
    job.targets.insert(job.targets.end(), chips->begin(), chips->end());
  }
  return job;
}

std::vector<std::string> inputPaths(const JobFiles &files) {
  // A new field stops this from compiling: its files are inputs too.
  const auto &[sources, defines, configs, variants] = files;
  std::vector<std::string> paths = sources;
  std::ranges::replace(paths, "-", "/dev/stdin");
  llvm::append_range(paths, llvm::make_second_range(defines));
  llvm::append_range(paths, configs);
  if (!variants.empty())
    paths.push_back(variants);
  return paths;
}

void addInputs(const JobFiles &files, InputFiles &inputs) {
  for (auto [position, path] : llvm::enumerate(inputPaths(files)))
    inputs.add(path, position < files.sources.size() ? "a source" : "an input");
}

} // namespace hrx
