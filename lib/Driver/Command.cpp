#include "hrx/Driver/Command.h"

#include "hrx/Artifact/File.h"
#include "hrx/Artifact/Outputs.h"
#include "hrx/Driver/Variants.h"
#include "hrx/Runtime/InstalledGpus.h"

#include "llvm/Support/ErrorHandling.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <iostream>

namespace hrx {

/// Nested objects give dotted keys, as in AMD's `loom-compile`.
static Status flatten(const nlohmann::json &object, const std::string &prefix,
                      Job::Bindings &config) {
  for (const auto &[key, value] : object.items()) {
    if (value.is_object()) {
      HRX_TRY(flatten(value, prefix + key + ".", config));
    } else if (value.is_array() || value.is_null()) {
      return Failure{"config '" + prefix + key + "' must be a number, a boolean or a string"};
    } else {
      config[prefix + key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return {};
}

static Status readConfigFile(const std::string &path, Job::Bindings &config) {
  Result<std::string> text = readWholeFile(path);
  if (!text)
    return text.failure();
  if (text->find('\0') != std::string::npos)
    return Failure{"'" + path + "' is UTF-16 or binary, not JSON in UTF-8"};
  constexpr int maxDepth = 64;
  bool isTooDeep = false;
  auto limitDepth = [&](int depth, auto, auto &) { return !(isTooDeep |= depth > maxDepth); };
  try {
    auto json = nlohmann::json::parse(*text, limitDepth, true, /*ignore_comments=*/true);
    Status read = isTooDeep          ? Failure{"its objects nest too deeply"}
                  : json.is_object() ? flatten(json, "", config)
                                     : Failure{"expected an object of config keys"};
    return read ? read : Failure{"in '" + path + "': " + read.failure().message};
  } catch (const nlohmann::json::exception &error) {
    std::string_view reason = error.what();
    return Failure{"in '" + path + "':" + std::string(reason.substr(reason.find(']') + 1))};
  }
}

Result<Job> loadJob(Job job, const JobFiles &files) {
  for (const std::string &path : files.sources) {
    Result<std::string> text = readWholeFile(path == "-" ? "/dev/stdin" : path);
    if (!text)
      return text.failure();
    job.sources.push_back({path == "-" ? "<stdin>" : path, std::move(*text)});
  }
  for (const auto &[name, path] : files.defines) {
    Result<std::string> text = readWholeFile(path);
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

static Status write(const Command &command, Compilation &compilation) {
  bool toStandardOutput = command.outputPath == "-";
  std::vector<OutputFile> outputs;
  if (!toStandardOutput)
    outputs.push_back({command.outputPath, std::move(compilation.output)});
  std::error_code ignored;
  // Nothing can stand beside a stream such as /dev/null.
  bool isStream = toStandardOutput || std::filesystem::is_other(command.outputPath, ignored);
  if (!compilation.manifest.empty() && (!isStream || !command.manifestPath.empty()))
    outputs.push_back({command.manifestPath.empty() ? command.outputPath + ".manifest.json"
                                                    : command.manifestPath,
                       compilation.manifest});
  for (const OutputFile &output : outputs)
    for (const std::string &source : command.files.sources)
      if (std::filesystem::equivalent(output.path, source, ignored))
        return Failure{"the output '" + output.path + "' would overwrite a source"};
  HRX_TRY(writeOutputs(outputs));
  if (toStandardOutput && !(std::cout << compilation.output << std::flush))
    return Failure{"cannot write to standard output"};
  return {};
}

void exitOnBackEndFailure() {
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    std::cerr << "hrxc: error: code generation failed: " << reason << '\n';
    std::_Exit(EXIT_FAILURE);
  });
}

bool runCommand(const Command &command, std::ostream &messages) {
  auto fail = [&](const Failure &failure) {
    messages << "hrxc: error: " << failure.message << '\n';
    return false;
  };
  Result<Job> job = loadJob(command.job, command.files);
  if (!job)
    return fail(job.failure());
  Compilation compilation = compile(*job);
  messages << compilation.diagnostics;
  if (!compilation.succeeded)
    return false;
  Status written = write(command, compilation);
  return written ? true : fail(written.failure());
}

} // namespace hrx
