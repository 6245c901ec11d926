// Compiles Loom kernels to AMD GPU code objects.
#include "ProgramOptions.h"

#include "hrx/Driver/Command.h"
#include "hrx/Driver/Log.h"

#include <CLI/CLI.hpp>

#include <iostream>

using namespace hrx;

static constexpr int exitFailed = 1;
static constexpr int exitBadCommandLine = 2;

static void addOptions(CLI::App &app, Command &command) {
  Job &job = command.job;
  addProgramOptions(app, job, command.files);
  app.add_option("-o,--output", command.outputPath, "The file to write; - is standard output")
      ->type_name("OUT");
  addRepeated(app, "--target", "A[,B...]",
              "Chips, or native. Default: what the source names, else gfx11-generic",
              [&job](const std::string &name) { job.targets.push_back(name); })
      ->delimiter(',');
  app.add_flag("--retarget", job.retarget, "Also compile kernels that are pinned to other chips");
  app.add_option("--variants", command.files.variants,
                 "Compile each kernel once for each set of bindings")
      ->type_name("F.json");
  addRepeated(app, "--root", "NAME", "Compile only the kernels named",
              [&job](const std::string &name) { job.roots.push_back(name); });
  app.add_option("--manifest", command.manifestPath, "Default: OUT.manifest.json")
      ->type_name("PATH");
  static const std::map<std::string, Emit> stages{{"hsaco", Emit::Hsaco},
                                                  {"asm", Emit::Asm},
                                                  {"llvm", Emit::Llvm},
                                                  {"mlir", Emit::Mlir},
                                                  {"loom", Emit::Loom}};
  app.add_option_function<std::string>(
         "--emit", [&job](const std::string &name) { job.emit = stages.at(name); },
         "Stop early and write this")
      ->check(CLI::IsMember(stages));
  app.add_flag_callback("-v,--verbose", enableVerboseLog, "Show how long each stage takes");
  app.add_flag_callback(
      "--list-targets", [] { throw CLI::CallForVersion(listTargets(), 0); },
      "List the chips and generic targets");
  app.add_flag_callback(
      "--list-ops", [] { throw CLI::CallForVersion(listOps(), 0); },
      "List the ops that can be compiled");
  app.set_version_flag("--version", "hrxc " HRX_VERSION);
}

static int fail(int status, const std::string &message) {
  std::cerr << "hrxc: error: " << message << '\n';
  return status;
}

int main(int argc, char **argv) try {
  CLI::App app("Compiles Loom kernels to AMD GPU code objects.", "hrxc");
  Command command;
  addOptions(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &answered) {
    return app.exit(answered);
  } catch (const CLI::ParseError &error) {
    return fail(exitBadCommandLine, error.what());
  }
  if (command.files.sources.empty())
    return fail(exitBadCommandLine,
                "no input files; try 'hrxc kernel.loom -o kernel.hsaco' or --help");
  if (command.outputPath.empty() && command.job.emit == Emit::Hsaco)
    return fail(exitBadCommandLine, "no output file; name one with -o");
  if (command.outputPath.empty())
    command.outputPath = "-";
  exitOnBackEndFailure();
  return runCommand(command, std::cerr) ? 0 : exitFailed;
} catch (const std::exception &error) {
  return fail(exitFailed, error.what());
}
