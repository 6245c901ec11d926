// Compiles Loom kernels to AMD GPU code objects.
#include "hrx/Driver/Command.h"
#include "hrx/Driver/Log.h"

#include <CLI/CLI.hpp>

#include <iostream>

using namespace hrx;

static constexpr int exitFailed = 1;
static constexpr int exitBadCommandLine = 2;

static std::pair<std::string, std::string> splitBinding(const std::string &flag,
                                                        const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError(flag, "expected NAME=VALUE, but found '" + text + "'");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

/// An option that takes one value each time it is given.
static CLI::Option *addRepeated(CLI::App &app, const std::string &flag, const std::string &typeName,
                                const std::string &help, std::function<void(std::string)> take) {
  return app.add_option(flag, help)->type_name(typeName)->take_all()->each(std::move(take));
}

static void addOptions(CLI::App &app, Command &command) {
  Job &job = command.job;
  auto addPlaceholder = [&](const std::string &flag, const std::string &typeName,
                            Job::Bindings &bindings, const std::string &help) {
    addRepeated(app, flag, typeName, help, [&command, &bindings, flag](const std::string &text) {
      auto [name, value] = splitBinding(flag, text);
      // As with a C compiler, the last definition wins.
      for (Job::Bindings *earlier :
           {&command.job.defines, &command.job.lets, &command.files.defines})
        earlier->erase(name);
      bindings[name] = value;
    });
  };
  app.add_option("files", command.files.sources,
                 "Loom sources, linked into one program; - is standard input")
      ->type_name("FILE");
  app.add_option("-o,--output", command.outputPath, "The file to write; - is standard output")
      ->type_name("OUT");
  addRepeated(app, "--target", "A[,B...]", "Default: what the source names, else gfx11-generic",
              [&job](const std::string &name) { job.targets.push_back(name); })
      ->delimiter(',');
  addPlaceholder("-D,--define", "NAME=TEXT", job.defines, "Replace @NAME@ with TEXT");
  addPlaceholder("--define-file", "NAME=PATH", command.files.defines,
                 "Replace @NAME@ with a file's text");
  addPlaceholder("--let", "NAME=EXPR", job.lets, "Compute @NAME@ from other placeholders");
  addRepeated(app, "--config", "KEY=VALUE", "Bind a config.decl", [&job](const std::string &text) {
    auto [key, value] = splitBinding("--config", text.substr(text.starts_with('@') ? 1 : 0));
    job.config[key] = value;
  });
  addRepeated(app, "--config-file", "F.json", "Bind the keys of a JSON object",
              [&command](const std::string &path) { command.files.configs.push_back(path); });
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
