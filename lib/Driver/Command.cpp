#include "hrx/Driver/Command.h"

#include "JsonFile.h"

#include "hrx/Artifact/Outputs.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Driver/BuildFiles.h"
#include "hrx/Driver/Header.h"
#include "hrx/Driver/Variants.h"
#include "hrx/Runtime/InstalledGpus.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <filesystem>
#include <iostream>

namespace hrx {

namespace fs = std::filesystem;

/// Such as `-`, a pipe or /dev/null.
static bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored);
}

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
  return readJsonFile<nlohmann::json>(path, [&](const nlohmann::json &json) {
    return json.is_object() ? flatten(json, "", config)
                            : Failure{"expected an object of config keys"};
  });
}

Result<std::vector<std::vector<std::string>>> readJobList(const std::string &path) {
  std::vector<std::vector<std::string>> jobs;
  auto isArgument = [](const nlohmann::json &word) {
    return word.is_string() && word.get<std::string>().find('\0') == std::string::npos;
  };
  HRX_TRY(readJsonFile<nlohmann::json>(path, [&](const nlohmann::json &json) -> Status {
    if (!json.is_array())
      return Failure{"expected a list of jobs"};
    for (const nlohmann::json &job : json) {
      if (!job.is_array() || !std::all_of(job.begin(), job.end(), isArgument))
        return Failure{"job " + std::to_string(jobs.size() + 1) +
                       R"( must be a list of strings, such as ["a.loom", "-o", "a.hsaco"])"};
      jobs.push_back(job.get<std::vector<std::string>>());
    }
    return {};
  }));
  return jobs;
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

static std::vector<std::string> inputPaths(const Command &command) {
  // A new field stops this from compiling: its files belong in the depfile.
  const auto &[sources, defines, configs, variants] = command.files;
  std::vector<std::string> paths = sources;
  llvm::append_range(paths, llvm::make_second_range(defines));
  llvm::append_range(paths, configs);
  if (!variants.empty())
    paths.push_back(variants);
  llvm::append_range(paths, command.argumentFiles);
  llvm::erase_if(paths, isStream);
  return paths;
}

/// Empty if no manifest is written.
static std::string manifestPath(const Command &command) {
  if (command.job.emit != Emit::Hsaco)
    return "";
  // Nothing can stand beside a stream.
  return command.manifestPath.empty() && !isStream(command.outputPath)
             ? command.outputPath + ".manifest.json"
             : command.manifestPath;
}

std::vector<std::string> replacedFiles(const Command &command) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const std::string &path :
       {command.outputPath, manifestPath(command), command.headerPath, command.depfilePath})
    if (!path.empty() && !isStream(path))
      paths.push_back(fs::weakly_canonical(fs::absolute(path, ignored), ignored));
  std::erase(paths, "");
  return paths;
}

static Status write(const Command &command, Compilation &compilation, std::ostream &out) {
  std::vector<std::string> inputs = inputPaths(command);
  std::vector<OutputFile> outputs;
  if (!command.headerPath.empty()) {
    Result<Manifest> manifest = readManifest(compilation.manifest);
    HRX_TRY(manifest);
    std::string prefix = command.headerPrefix.empty() ? fs::path(command.headerPath).stem().string()
                                                      : command.headerPrefix;
    outputs.push_back({command.headerPath,
                       writeHeader(*manifest, prefix, command.embed ? compilation.output : "")});
  }
  if (!command.depfilePath.empty()) {
    Result<std::string> rule = writeDepfile(command.outputPath, inputs);
    HRX_TRY(rule);
    outputs.push_back({command.depfilePath, std::move(*rule)});
  }
  if (std::string path = manifestPath(command); !path.empty())
    outputs.push_back({path, std::move(compilation.manifest)});
  // Last, so that after a kill a build system finds it stale and runs the command again.
  outputs.push_back({command.outputPath, std::move(compilation.output)});

  std::string printed = compilation.report;
  std::error_code ignored;
  for (const OutputFile &output : outputs) {
    if (output.path == "-")
      printed += output.contents;
    for (const std::string &input : inputs)
      if (fs::equivalent(output.path, input, ignored))
        return Failure{
            "the output '" + output.path + "' would overwrite " +
            (llvm::is_contained(command.files.sources, input) ? "a source" : "an input")};
  }
  std::erase_if(outputs, [](const OutputFile &output) { return output.path == "-"; });
  if (!(out << printed << std::flush))
    return Failure{"cannot write to standard output"};
  return writeOutputs(outputs);
}

void exitOnBackEndFailure() {
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    std::cerr << "hrxc: error: code generation failed: " << reason << '\n';
    std::_Exit(EXIT_FAILURE);
  });
}

bool runCommand(const Command &command, std::ostream &out, std::ostream &messages) {
  auto fail = [&](const Failure &failure) {
    messages << "hrxc: error: " << failure.message << '\n';
    return false;
  };
  Result<Job> job = loadJob(command.job, command.files);
  if (!job)
    return fail(job.failure());
  Compilation compilation = compileWithCache(*job, command.threads, command.cache, messages);
  messages << compilation.diagnostics;
  if (!compilation.succeeded)
    return false;
  Status written = write(command, compilation, out);
  return written ? true : fail(written.failure());
}

} // namespace hrx
