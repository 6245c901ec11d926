#include "hrx/Driver/Command.h"

#include "VerboseLog.h"

#include "hrx/Compiler/Containment.h"
#include "hrx/Driver/BuildFiles.h"
#include "hrx/Driver/Header.h"

#include "llvm/ADT/STLExtras.h"

#include <filesystem>

namespace hrx {

namespace fs = std::filesystem;

void addInputs(const Command &command, InputFiles &inputs) {
  addInputs(command.files, inputs);
  for (const std::string &path : command.argumentFiles)
    inputs.add(path);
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

std::vector<std::string> outputPaths(const Command &command) {
  std::vector<std::string> paths{command.outputPath, manifestPath(command), command.headerPath,
                                 command.depfilePath};
  if (command.job.report != ReportFormat::None)
    paths.emplace_back("-");
  std::erase(paths, "");
  return paths;
}

static Status write(const Command &command, Compilation &compilation, std::ostream &out) {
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
    std::vector<std::string> inputs = inputPaths(command.files);
    llvm::append_range(inputs, command.argumentFiles);
    llvm::erase_if(inputs, isStream);
    Result<std::string> rule = writeDepfile(command.outputPath, inputs);
    HRX_TRY(rule);
    outputs.push_back({command.depfilePath, std::move(*rule)});
  }
  if (std::string path = manifestPath(command); !path.empty())
    outputs.push_back({path, std::move(compilation.manifest)});
  // Last, so that after a kill a build system finds it stale and runs the command again.
  outputs.push_back({command.outputPath, std::move(compilation.output)});

  std::string printed = compilation.report;
  auto isPrinted = [](const OutputFile &output) { return isStandardOutput(output.path); };
  for (const OutputFile &output : llvm::make_filter_range(outputs, isPrinted))
    printed += output.contents;
  std::erase_if(outputs, isPrinted);
  if (!(out << printed << std::flush))
    return Failure{"cannot write to standard output"};
  return writeOutputs(outputs);
}

bool runCommand(const Command &command, const InputFiles &inputs, std::ostream &out,
                std::ostream &messages) {
  auto fail = [&](const Failure &failure) {
    messages << "hrxc: error: " << failure.message << '\n';
    return false;
  };
  for (const std::string &path : outputPaths(command))
    if (Status spared = inputs.checkOutput(path); !spared)
      return fail(spared.failure());
  Result<Job> job = loadJob(command.job, command.files);
  if (!job)
    return fail(job.failure());
  CompileOptions options{command.threads, command.isVerbose ? makeVerboseLog(messages) : nullptr};
  // The IR is printed after the compile, and is most wanted when a pass crashes.
  std::optional<CrashContainment> containsCrashes;
  if (!job->printAfter.empty())
    containsCrashes.emplace();
  Compilation compilation = compileWithCache(*job, options, command.cache, messages);
  messages << compilation.printedIr << formatMessages(compilation.diagnostics);
  if (!compilation.succeeded)
    return false;
  Status written = write(command, compilation, out);
  return written ? true : fail(written.failure());
}

} // namespace hrx
