// Runs one kernel or program of a compiled file on a GPU or on the simulator.
#include "../DeviceOption.h"

#include "hrx/Host/ArrayFile.h"
#include "hrx/Run/Run.h"
#include "hrx/Support/Outputs.h"

#include <iostream>

using namespace hrx;
using namespace hrx::host;
using namespace hrx::run;

static CLI::Option *addBindings(CLI::App &app, const std::string &name, RunRequest::Texts &bindings,
                                const std::string &help) {
  auto bindAll = [&bindings, name](const std::vector<std::string> &texts) {
    for (const std::string &text : texts)
      if (auto [found, isNew] = bindings.insert(splitBinding(name, text)); !isNew)
        throw CLI::ValidationError("'" + found->first + "' is given twice");
  };
  return app.add_option_function<std::vector<std::string>>(name, bindAll, help)
      ->type_name("NAME=VALUE");
}

static void addOptions(CLI::App &app, RunRequest &request) {
  auto addSaves = [&request](const std::vector<std::string> &texts) {
    for (const std::string &text : texts) {
      const auto &[name, path] = request.saves.emplace_back(splitBinding("--save", text));
      if (path.empty())
        throw CLI::ValidationError("--save", "no path follows '" + name + "='");
      valueOf("--save", formatToWrite(path));
    }
  };
  app.add_option("file", request.file, "A code object or bundle from hrxc")->type_name("FILE");
  addBindings(
      app, "arguments", request.arguments,
      "A number; for a buffer x.npy, x.npz[:NAME], a raw file, zeros:16x4xf32 or same:NAME");
  app.add_option("--kernel", request.kernel, "Needed if the file has several")->type_name("NAME");
  app.add_option("--program", request.program, "Needed unless the file has just one public program")
      ->type_name("NAME")
      ->excludes("--kernel");
  addBindings(app, "--variant", request.variant, "Part of the key of a variant")
      ->allow_extra_args(false);
  addBindings(app, "--workload", request.workload,
              "An input of the grid formulas; default: the argument of that name")
      ->allow_extra_args(false);
  addDeviceOption(app, request.device);
  app.add_option_function<std::vector<std::string>>("--save", addSaves,
                                                    "Write a buffer, as .npy, .npz or raw bytes")
      ->type_name("NAME=PATH")
      ->allow_extra_args(false);
  app.add_option("--print", request.prints, "Print a buffer")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--stats", request.statisticsPath,
                 "Write the simulator's instruction counts as JSON")
      ->type_name("PATH");
  app.add_flag("--profile", request.profile, "Print the simulator's counts for each source line");
  app.add_option("--repeat", request.repeat, "Time this many further runs")->type_name("N");
  app.set_version_flag("--version", "hrx-run " HRX_VERSION);
}

static void checkOutputPaths(const RunRequest &request) {
  OutputPaths paths;
  auto add = [&](const std::string &path) {
    if (Status added = paths.add(path); !added)
      throw CLI::ValidationError(added.failure().message);
  };
  if (!request.prints.empty() || request.profile)
    add("-");
  if (!request.statisticsPath.empty())
    add(request.statisticsPath);
  for (const auto &[name, path] : request.saves)
    add(path);
}

static Result<int> runArguments(CLI::App &app, const Words &arguments) {
  RunRequest request;
  addOptions(app, request);
  bool info = false;
  bool dot = false;
  bool list = false;
  app.add_flag("--info", info, "Describe the file's kernels and programs");
  app.add_flag("--dot", dot, "With --info: print a program's dependency graph for Graphviz")
      ->needs("--info")
      ->excludes("--kernel");
  app.add_flag("--list-devices", list, "List what can run kernels");
  parseArguments(app, arguments);
  checkOutputPaths(request);

  if (list) {
    listDevices(std::cout, std::cerr);
    return 0;
  }
  if (request.file.empty())
    throw CLI::ValidationError("no file to run; see --help");
  HRX_TRY(dot    ? drawProgram(request, std::cout)
          : info ? describeFile(request.file, std::cout)
                 : runFile(request, std::cout, std::cerr));
  return 0;
}

int main(int argc, char **argv) {
  return runTool("hrx-run",
                 "Runs a kernel or a program that hrxc compiled, on a GPU or on the simulator.",
                 runArguments, {argv + 1, argv + argc});
}
