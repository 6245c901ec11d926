// Runs the tests that Loom files carry.
#include "../DeviceOption.h"
#include "../JobOptions.h"

#include "hrx/Check/Check.h"

#include <iostream>

using namespace hrx;

static void addOptions(CLI::App &app, check::Request &request, JobFiles &files) {
  addJobOptions(app, request.job, files);
  app.add_option_function<std::string>(
         "--target", [&request](const std::string &name) { request.job.targets = {name}; },
         "What to compile for; default: the device's chip")
      ->type_name("T");
  app.add_flag("--retarget", request.job.retarget,
               "Also run kernels that are pinned to other chips");
  addDeviceOption(app, request.device);
  addRepeated(app, "--case", "NAME", "Run only the cases named",
              [&request](const std::string &name) { request.cases.push_back(name); });
  app.add_flag("--benchmark", request.runsBenchmarks, "Also measure each check.benchmark");
  app.add_flag("--sanitize,!--no-sanitize", request.sanitizes,
               "Whether each case runs sanitized as well as plain; default: yes");
  app.add_flag("--no-skips", request.forbidsSkips, "Count a case that cannot run as failed");
  addWorkaroundOption(app, request.job);
  app.set_version_flag("--version", "hrx-check " HRX_VERSION);
}

static Result<int> run(CLI::App &app, const Words &arguments) {
  check::Request request;
  JobFiles files;
  addOptions(app, request, files);
  parseArguments(app, arguments);
  if (files.sources.empty())
    throw CLI::ValidationError("no input files; try 'hrx-check kernel.loom' or --help");
  Result<Job> job = loadJob(request.job, files);
  HRX_TRY(job);
  request.job = std::move(*job);
  addInputs(files, request.inputs);
  return check::runChecks(request, std::cout, std::cerr) ? 0 : exitFailed;
}

int main(int argc, char **argv) {
  return runTool("hrx-check",
                 "Runs the check.case records of Loom files, on a GPU or on the simulator.", run,
                 {argv + 1, argv + argc});
}
