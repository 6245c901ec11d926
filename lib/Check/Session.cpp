#include "Session.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <ostream>

namespace hrx::check {

using llvm::formatv;

static constexpr llvm::StringLiteral wrapperName = "hrx_check.call";

void MessageLog::show(const std::string &text) {
  if (shown.insert(text).second)
    stream << text;
}

static bool isAddress(const ArgumentType &type) {
  return type.kind == ArgumentType::Index || type.kind == ArgumentType::Offset;
}

/// Loom text for the kernel that calls a function.
static std::string wrapFunction(const Case &test, const Call &call) {
  std::string parameters, body;
  std::vector<std::string> arguments, argumentTypes, results, resultTypes;
  for (auto [i, slot] : llvm::enumerate(call.arguments)) {
    const ValueType &type = test.variables[slot].type;
    arguments.push_back(formatv("%argument{0}", i));
    argumentTypes.emplace_back(type.isTensor ? "buffer" : type.element->name);
    // A kernel's `index` argument has only 32 bits.
    if (argumentTypes.back() == "index") {
      parameters += formatv("%wide{0}: i64, ", i);
      body += formatv("  %argument{0} = index.cast %wide{0} : i64 to index\n", i);
    } else {
      parameters += arguments.back() + ": " + argumentTypes.back() + ", ";
    }
  }

  std::string stores;
  for (auto [i, slot] : llvm::enumerate(call.results)) {
    const ArgumentType &type = *test.variables[slot].type.element;
    results.push_back(formatv("%result{0}", i));
    resultTypes.emplace_back(type.name);
    bool isWidened = isAddress(type) || type.bits == 1;
    if (isWidened)
      stores += formatv("  %widened{0} = {1} %result{0} : {2} to i64\n", i,
                        isAddress(type) ? "index.cast" : "scalar.extui", type.name);
    stores += formatv("  %at{0} = index.constant {1} : offset\n"
                      "  %place{0} = buffer.view %results[%at{0}] : buffer -> view<1x{2}>\n"
                      "  view.store %{3}{0}, %place{0}[0] : {2}, view<1x{2}>\n",
                      i, i * resultPitch, isWidened ? "i64" : type.name,
                      isWidened ? "widened" : "result");
  }
  body += formatv("  {0}func.call @{1}({2}) : ({3}) -> ({4})\n",
                  results.empty() ? "" : llvm::join(results, ", ") + " = ", call.callee.symbol,
                  llvm::join(arguments, ", "), llvm::join(argumentTypes, ", "),
                  llvm::join(resultTypes, ", "));
  const std::string &target = call.callee.target;
  return formatv("kernel.def {0}@{1}() {{\n"
                 "  %one = index.constant 1 : index\n"
                 "  kernel.launch.config workgroups(%one, %one, %one)"
                 " workgroup_size(%one, %one, %one) : index\n"
                 "} launch({2}%results: buffer) {{\n{3}{4}  kernel.return\n}\n",
                 target.empty() ? "" : "target(@" + target + ") ", wrapperName, parameters, body,
                 stores);
}

Session::Session(Job job, host::ChosenDevice chosen, MessageLog &log)
    : chosen(std::move(chosen)), job(std::move(job)), log(log) {
  std::string chip = this->chosen.device.target();
  if (this->job.targets.empty())
    this->job.targets = {chip.substr(0, chip.find(':'))};
}

Result<LoadedKernel> Session::compileAndLoad(const Callee &callee, const std::string &wrapper,
                                             Build build) {
  Job own = job;
  // The line table is for the simulator's own reports.
  own.sanitize = own.lineTables = build == Build::Sanitized;
  own.roots = {callee.isKernel ? callee.symbol : wrapperName.str()};
  if (!callee.isKernel)
    own.sources.push_back({"<call of @" + callee.symbol + ">", wrapper});
  Compilation compiled = compile(own);
  log.show(compiled.diagnostics);
  if (!compiled.succeeded)
    return Failure{"@" + callee.symbol + " does not compile"};
  Module module = chosen.device.load(compiled.output.data(), compiled.output.size());
  Result<Manifest> manifest = readManifest(module.manifest());
  HRX_TRY(manifest);
  const KernelEntry &entry = manifest->kernels.front();
  Kernel kernel = module.kernel(entry.name);
  return LoadedKernel{entry, std::move(module), std::move(kernel)};
}

const Result<LoadedKernel> &Session::load(const Case &test, const Call &call, Build build) {
  std::string wrapper = call.callee.isKernel ? "" : wrapFunction(test, call);
  std::tuple key(call.callee.symbol, wrapper, build);
  if (auto found = kernels.find(key); found != kernels.end())
    return found->second;
  return kernels.emplace(key, compileAndLoad(call.callee, wrapper, build)).first->second;
}

void Session::unloadSanitized() {
  std::erase_if(kernels,
                [](const auto &entry) { return std::get<Build>(entry.first) == Build::Sanitized; });
}

} // namespace hrx::check
