#include "hrx/Run/Run.h"
#include "Bindings.h"
#include "Profile.h"
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/ArrayFile.h"
#include "hrx/Host/ScalarText.h"
#include "hrx/Support/File.h"
#include "hrx/Support/Join.h"
#include "hrx/Support/Outputs.h"

#include <algorithm>
#include <functional>
#include <ostream>

namespace hrx::run {

namespace {
/// One kernel or program on one device. The loader's errors pass through as exceptions.
class Run {
public:
  Run(const RunRequest &request, const ChosenDevice &chosen, const Module &module)
      : request(request), chosen(chosen), module(module), bindings(request, chosen.device) {}

  Status bindKernel(const Manifest &manifest);
  Status bindProgram(const Manifest &manifest);
  Status run(std::ostream &out, std::ostream &notes);

private:
  void timeRepeats(std::ostream &notes) const;

  const RunRequest &request;
  const ChosenDevice &chosen;
  const Module &module;
  Bindings bindings;
  Kernel kernel;
  std::vector<Argument> arguments;
  std::vector<Argument> workload;
  Graph graph;
  std::function<void()> submit;
};
} // namespace

Status Run::bindKernel(const Manifest &manifest) {
  Result<const KernelEntry *> found = selectKernel(manifest, request.kernel, request.variant);
  HRX_TRY(found);
  const KernelEntry &entry = **found;
  Signature signature("kernel '" + entry.name + "'", entry.args);
  kernel = module.kernel(entry.name, entry.variant);
  for (const auto &[name, text] : request.workload)
    HRX_TRY(Signature(signature.title, entry.workload).check(name, "workload argument"));
  HRX_TRY(bindings.bind(signature, request.arguments, arguments));
  for (const WorkloadArgument &argument : entry.workload) {
    auto given = request.workload.find(argument.name);
    Result<hrx_value> value =
        given == request.workload.end() ? hrx_value{} : parseScalar(argument.type, given->second);
    if (!value)
      return Failure{"workload argument '" + argument.name + "': " + value.failure().message};
    workload.emplace_back(*value);
  }
  submit = [this] { kernel.dispatch(arguments, workload); };
  return {};
}

Status Run::bindProgram(const Manifest &manifest) {
  Result<const ProgramEntry *> found = selectProgram(manifest, request.program, request.variant);
  HRX_TRY(found);
  const ProgramEntry &entry = **found;
  if (!request.workload.empty())
    return Failure{"--workload is for kernels; program '" + entry.name +
                   "' gives its kernels theirs"};
  HRX_TRY(bindWithParameters(entry, request.arguments, bindings, arguments));
  graph = chosen.device.createGraph();
  graph.record(module.program(entry.name, entry.variant), arguments);
  submit = [this] { graph.replay(); };
  return {};
}

static std::string statisticsJson(const SimulatorControls &simulator) {
  hrx_sim_statistics counts{};
  simulator.getStatistics(&counts);
  std::pair<std::string, uint64_t> kinds[] = {{"valu", counts.valu}, {"salu", counts.salu},
                                              {"vmem", counts.vmem}, {"smem", counts.smem},
                                              {"lds", counts.lds},   {"wait", counts.wait}};
  auto member = [](const auto &kind) {
    return '"' + kind.first + "\": " + std::to_string(kind.second);
  };
  return "{\"executed\": {" + joinText(kinds, ", ", member) + "}}\n";
}

void Run::timeRepeats(std::ostream &notes) const {
  auto start = std::chrono::steady_clock::now();
  for (uint32_t i = 0; i < request.repeat; ++i)
    submit();
  chosen.device.wait();
  std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  notes << request.repeat << " runs, " << elapsed.count() / request.repeat << " us each, on "
        << (chosen.simulator ? "the simulator (not a GPU's time)" : chosen.device.name()) << '\n';
}

Status Run::run(std::ostream &out, std::ostream &notes) {
  if (chosen.simulator) {
    chosen.simulator->resetStatistics();
    chosen.simulator->setProfiling(request.profile);
  }
  submit();
  module.check();

  // The outputs are those of one run, however many follow.
  std::vector<OutputFile> outputs;
  if (!request.statisticsPath.empty())
    outputs.push_back({request.statisticsPath, statisticsJson(*chosen.simulator)});
  for (const auto &[name, path] : request.saves) {
    Result<std::string> contents = encodeArrayFile(bindings.fetch(name), path, name);
    HRX_TRY(contents);
    outputs.push_back({path, std::move(*contents)});
  }
  for (const std::string &name : request.prints) {
    const Array &array = bindings.fetch(name);
    out << name << ": " << describeShapeAndType(array) << '\n';
    printElements(out, array);
  }
  if (request.profile)
    printProfile(*chosen.simulator, out, notes);
  if (!out.flush())
    return Failure{"cannot write to standard output"};
  if (request.repeat != 0)
    timeRepeats(notes);
  return writeOutputs(outputs);
}

/// A program is the default, unless the arguments fit nothing but the file's only kernel.
static bool meansProgram(const RunRequest &request, const Manifest &manifest) {
  if (!request.program.empty() || !request.kernel.empty() || manifest.programs.empty())
    return !request.program.empty();
  auto fits = [&](const auto &entry) {
    return entry.args.size() == request.arguments.size() &&
           std::ranges::all_of(entry.args, [&](const auto &argument) {
             return request.arguments.contains(argument.name);
           });
  };
  Result<const KernelEntry *> kernel = selectKernel(manifest, "", request.variant);
  return !kernel || !fits(**kernel) ||
         (request.workload.empty() && std::ranges::any_of(manifest.programs, fits));
}

static Status runOn(const ChosenDevice &chosen, std::string_view file, const RunRequest &request,
                    std::ostream &out, std::ostream &notes) try {
  Module module = chosen.device.load(file.data(), file.size());
  Result<Manifest> manifest = readManifest(module.manifest());
  HRX_TRY(manifest);
  Run run(request, chosen, module);
  HRX_TRY(meansProgram(request, *manifest) ? run.bindProgram(*manifest)
                                           : run.bindKernel(*manifest));
  return run.run(out, notes);
} catch (const Error &error) {
  if (error.code() == HRX_ERROR_SANITIZER) {
    notes << error.what() << '\n';
    return Failure{"a check of --sanitize failed"};
  }
  return Failure{chosen.explain(error)};
}

/// A buffer may be saved over an array that was read, which updates it in place.
static Status checkInputsAreSpared(const RunRequest &request) {
  InputFiles inputs;
  inputs.add(request.file, "the file being run");
  for (const auto &[name, path] : request.saves)
    HRX_TRY(inputs.checkOutput(path));
  if (request.statisticsPath.empty())
    return {};
  for (const auto &[name, text] : request.arguments)
    inputs.add(ArraySource::parse(text).path, "argument '" + name + "'");
  return inputs.checkOutput(request.statisticsPath);
}

Status runFile(const RunRequest &request, std::ostream &out, std::ostream &notes) {
  HRX_TRY(checkInputsAreSpared(request));
  Result<std::string> file = readWholeFile(request.file);
  HRX_TRY(file);
  Result<std::vector<CodeObject>> objects = readCodeObjects(*file);
  if (!objects)
    return Failure{request.file + ": " + objects.failure().message};
  std::vector<std::string> targets;
  for (const CodeObject &object : *objects)
    targets.push_back(object.target);

  Result<ChosenDevice> chosen = openDevice(request.device, targets, notes);
  HRX_TRY(chosen);
  if ((request.profile || !request.statisticsPath.empty()) && !chosen->simulator)
    return Failure{"only the simulator counts instructions; add --device sim"};
  return runOn(*chosen, *file, request, out, notes);
}

} // namespace hrx::run
