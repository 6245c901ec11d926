#include "hrx/Host/Run.h"
#include "Profile.h"
#include "hrx/Artifact/File.h"
#include "hrx/Artifact/Join.h"
#include "hrx/Artifact/Outputs.h"
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/Array.h"
#include "hrx/Host/ScalarText.h"

#include <algorithm>
#include <ostream>

namespace hrx::host {

namespace {

struct BoundBuffer {
  /// Its bytes are filled in only when an output needs them.
  Array array;
  Buffer buffer;
};

/// One kernel on one device. libhrx's errors pass through as exceptions.
class KernelRun {
public:
  KernelRun(const RunRequest &request, const ChosenDevice &chosen, const KernelEntry &entry,
            Kernel kernel)
      : request(request), chosen(chosen), entry(entry), kernel(std::move(kernel)) {}

  Status bind();
  Status run(std::ostream &out, std::ostream &notes);

private:
  Status checkNames() const;
  Result<hrx_value> bindBuffer(const std::string &name, std::string_view text);
  const Array &fetch(const std::string &name);
  void timeRepeats(std::ostream &notes) const;

  const RunRequest &request;
  const ChosenDevice &chosen;
  const KernelEntry &entry;
  Kernel kernel;
  std::map<std::string, BoundBuffer> buffers;
  std::vector<Argument> arguments;
  std::vector<Argument> workload;
};

} // namespace

static std::string describeSignature(const auto &declared) {
  return declared.empty() ? "none" : joinText(declared, ", ", [](const auto &argument) {
    return argument.name + ": " + argument.type;
  });
}

Status KernelRun::checkNames() const {
  auto check = [&](const std::string &name, const char *kind, const auto &declared) -> Status {
    if (std::ranges::any_of(declared, [&](const auto &argument) { return argument.name == name; }))
      return {};
    return Failure{"kernel '" + entry.name + "' has no " + kind + " '" + name + "'; it has " +
                   describeSignature(declared)};
  };
  for (const auto &[name, text] : request.arguments)
    HRX_TRY(check(name, "argument", entry.args));
  for (const auto &[name, text] : request.workload)
    HRX_TRY(check(name, "workload argument", entry.workload));
  std::vector<KernelArgument> bufferArguments = entry.args;
  std::erase_if(bufferArguments, [](const auto &argument) { return argument.type != "buffer"; });
  for (const auto &[name, path] : request.saves)
    HRX_TRY(check(name, "buffer", bufferArguments));
  for (const std::string &name : request.prints)
    HRX_TRY(check(name, "buffer", bufferArguments));

  std::vector<KernelArgument> missing = entry.args;
  std::erase_if(missing,
                [&](const auto &argument) { return request.arguments.contains(argument.name); });
  if (!missing.empty())
    return Failure{"kernel '" + entry.name + "' needs a value for " + describeSignature(missing)};
  return {};
}

Result<hrx_value> KernelRun::bindBuffer(const std::string &name, std::string_view text) {
  constexpr std::string_view zeros = "zeros:";
  Result<Array> array = text.starts_with(zeros) ? parseShapeAndType(text.substr(zeros.size()))
                                                : readArrayFile(std::string(text));
  HRX_TRY(array);
  Buffer buffer = chosen.device.allocate(*byteSize(*array->type, array->shape));
  if (array->bytes.empty())
    fill(buffer, uint8_t{0});
  else
    throwOnError(hrx_write(buffer, array->bytes.data()));
  BoundBuffer &bound =
      buffers[name] = {{.type = array->type, .shape = array->shape}, std::move(buffer)};
  return hrx_slice_value(bound.buffer);
}

Status KernelRun::bind() {
  HRX_TRY(checkNames());
  for (const KernelArgument &argument : entry.args) {
    const std::string &text = request.arguments.at(argument.name);
    Result<hrx_value> value = argument.type == "buffer" ? bindBuffer(argument.name, text)
                                                        : parseScalar(argument.type, text);
    if (!value)
      return Failure{"argument '" + argument.name + "': " + value.failure().message};
    arguments.emplace_back(*value);
  }
  for (const WorkloadArgument &argument : entry.workload) {
    auto given = request.workload.find(argument.name);
    Result<hrx_value> value =
        given == request.workload.end() ? hrx_value{} : parseScalar(argument.type, given->second);
    if (!value)
      return Failure{"workload argument '" + argument.name + "': " + value.failure().message};
    workload.emplace_back(*value);
  }
  return {};
}

const Array &KernelRun::fetch(const std::string &name) {
  auto &[array, buffer] = buffers.at(name);
  if (array.bytes.empty()) {
    array.bytes.resize(buffer.size());
    throwOnError(hrx_read(array.bytes.data(), buffer));
  }
  return array;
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

void KernelRun::timeRepeats(std::ostream &notes) const {
  auto start = std::chrono::steady_clock::now();
  for (uint32_t i = 0; i < request.repeat; ++i)
    kernel.dispatch(arguments, workload);
  chosen.device.wait();
  std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  notes << request.repeat << " runs, " << elapsed.count() / request.repeat << " us each, on "
        << (chosen.simulator ? "the simulator (not a GPU's time)" : chosen.device.name()) << '\n';
}

Status KernelRun::run(std::ostream &out, std::ostream &notes) {
  if (chosen.simulator) {
    chosen.simulator->resetStatistics();
    chosen.simulator->setProfiling(request.profile);
  }
  kernel.dispatch(arguments, workload);
  chosen.device.wait();

  // The outputs are those of one run, however many follow.
  std::vector<OutputFile> outputs;
  if (!request.statisticsPath.empty())
    outputs.push_back({request.statisticsPath, statisticsJson(*chosen.simulator)});
  for (const auto &[name, path] : request.saves)
    outputs.push_back({path, encodeArrayFile(fetch(name), path)});
  for (const std::string &name : request.prints) {
    const Array &array = fetch(name);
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

static Status runOn(const ChosenDevice &chosen, std::string_view file, const RunRequest &request,
                    std::ostream &out, std::ostream &notes) try {
  Module module = chosen.device.load(file.data(), file.size());
  Result<Manifest> manifest = readManifest(module.manifest());
  HRX_TRY(manifest);
  Result<const KernelEntry *> entry = selectKernel(*manifest, request.kernel, request.variant);
  HRX_TRY(entry);
  KernelRun run(request, chosen, **entry, module.kernel(request.kernel, request.variant));
  HRX_TRY(run.bind());
  return run.run(out, notes);
} catch (const Error &error) {
  return Failure{chosen.explain(error)};
}

Status runKernel(const RunRequest &request, std::ostream &out, std::ostream &notes) {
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

} // namespace hrx::host
