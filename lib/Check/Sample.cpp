#include "Sample.h"

#include "hrx/Host/Array.h"
#include "hrx/Host/Parameters.h"
#include "hrx/Support/Join.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace hrx::check {

using llvm::formatv;

Sample::Sample(const Case &test, uint64_t number, Session &session, Build build)
    : test(test), session(session), build(build), values(test.variables.size()) {
  for (const Parameter &parameter : llvm::reverse(test.parameters)) {
    values[parameter.slot] = Value::scalar(*test.variables[parameter.slot].type.element,
                                           parameter.values[number % parameter.values.size()]);
    number /= parameter.values.size();
  }
}

std::string Sample::describe() const {
  auto binding = [&](const Parameter &parameter) {
    const Value &value = values[parameter.slot];
    return parameter.name + " = " + spellElement(*value.element, value.at(0));
  };
  return test.parameters.empty() ? "" : " with " + joinText(test.parameters, ", ", binding);
}

bool Sample::belongsTo(const Benchmark &benchmark) const {
  return llvm::all_of(benchmark.fixed,
                      [&](const auto &fixed) { return values[fixed.first].at(0) == fixed.second; });
}

Result<std::vector<uint64_t>> Sample::resolve(std::span<const Dimension> shape) const {
  std::vector<uint64_t> extents;
  for (const Dimension &dimension : shape) {
    int64_t extent = dimension.slot ? values[*dimension.slot].integer() : dimension.size;
    if (extent < 0)
      return Failure{formatv("an extent cannot be {0}", extent)};
    extents.push_back(extent);
  }
  return extents;
}

Status Sample::perform(const Define &define) {
  const ValueType &type = test.variables[define.result].type;
  Result<std::vector<uint64_t>> shape = resolve(type.shape);
  HRX_TRY(shape);
  Result<Value> value = Value::shaped(*type.element, *shape);
  HRX_TRY(value);
  HRX_TRY(std::visit(
      llvm::makeVisitor(
          [&](const Uniform &from) { return generate(*value, from, values[from.seed].integer()); },
          [&](const Alias &from) { return generate(*value, from, values[from.tensor]); },
          [&](const auto &from) { return generate(*value, from); }),
      define.source));
  values[define.result] = std::move(*value);
  return {};
}

Argument Sample::pass(const Value &value, bool isTensor) const {
  if (!isTensor)
    return value.element->isInteger()
               ? Argument(value.integer())
               : hrx_value{.kind = HRX_VALUE_BITS, .as = {.bits = value.at(0)}};
  Storage &storage = *value.storage;
  if (!storage.buffer.get()) {
    storage.buffer = session.chosen.device.allocate(storage.bytes.size());
    throwOnError(hrx_write(storage.buffer, storage.bytes.data()));
  }
  return storage.buffer.slice(value.offset, value.byteSize());
}

Argument Sample::pass(Slot slot) const {
  return pass(values[slot], test.variables[slot].type.isTensor);
}

std::vector<Argument> Sample::pass(std::span<const Slot> slots) const {
  std::vector<Argument> arguments;
  for (Slot slot : slots)
    arguments.push_back(pass(slot));
  return arguments;
}

/// The launch argument of that name, which the loader finds; or else the case's own scalar.
Argument Sample::defaultWorkload(const KernelEntry &entry, const std::string &name) const {
  auto isNamed = [&](const auto &candidate) { return candidate.name == name; };
  if (llvm::any_of(entry.args, isNamed))
    return {};
  auto parameter = llvm::find_if(test.parameters, isNamed);
  Slot slot = parameter != test.parameters.end()
                  ? parameter->slot
                  : llvm::find_if(test.variables, isNamed) - test.variables.begin();
  return slot < values.size() && values[slot].storage ? pass(slot) : Argument();
}

/// The loader would convert an integer to a float, or take one float's bits for another's.
static Status checkSignature(const Case &test, const Call &call, std::span<const Slot> given,
                             const auto &declared, const char *role) {
  auto typeOf = [&](Slot slot) {
    const ValueType &type = test.variables[slot].type;
    return std::string(type.isTensor ? "buffer" : type.element->name);
  };
  std::string found = joinText(given, ", ", typeOf);
  std::string wanted = joinText(declared, ", ", [](const auto &argument) { return argument.type; });
  if (found == wanted)
    return {};
  return Failure{formatv("@{0} takes the {1} ({2}), but is given ({3})", call.callee.symbol, role,
                         wanted, found)};
}

/// A case's integers are signless, so they stand for bits as NumPy's unsigned types do.
static Status checkElementTypes(const Case &test, const Call &call, const auto &declared) {
  for (auto [slot, argument] : llvm::zip(call.arguments, declared)) {
    const Variable &variable = test.variables[slot];
    const DataType &element = *variable.type.element;
    const DataType *given = host::findElementType(
        element.isInteger() ? "u" + std::to_string(llvm::alignTo(element.bits, 8)) : element.name);
    const DataType *used = host::findElementType(argument.elementType);
    if (used && used->name != "i8" && host::isMisread(*given, *used))
      return Failure{formatv("%{0} holds {1}, but @{2} uses its argument '{3}' as {4}; if that is "
                             "meant, pass a check.tensor.view of that type",
                             variable.name, element.name, call.callee.symbol, argument.name,
                             used->name)};
  }
  return {};
}

Result<Sample::Launch> Sample::prepare(const Call &call, const Module &module,
                                       const ProgramEntry &entry) {
  HRX_TRY(checkSignature(test, call, call.arguments, entry.args, "arguments"));
  HRX_TRY(checkElementTypes(test, call, host::argumentsTypedByParameters(entry)));
  Graph graph = session.chosen.device.createGraph();
  graph.record(module.program(entry.name), pass(call.arguments));
  return Launch([graph = std::make_shared<Graph>(std::move(graph))] { graph->replay(); });
}

Result<Sample::Launch> Sample::prepare(const Call &call, const Module &module,
                                       const KernelEntry &entry) {
  if (call.callee.kind == Callee::Kernel)
    HRX_TRY(checkSignature(test, call, call.arguments, entry.args, "arguments"));
  if (!call.workload.empty())
    HRX_TRY(checkSignature(test, call, call.workload, entry.workload, "workload"));
  HRX_TRY(checkElementTypes(test, call, entry.args));

  std::vector<Argument> arguments = pass(call.arguments), workload = pass(call.workload);
  if (call.workload.empty())
    for (const WorkloadArgument &argument : entry.workload)
      workload.push_back(defaultWorkload(entry, argument.name));
  if (call.callee.kind == Callee::Function) {
    Value &results = resultBuffers.emplace_back(
        *Value::shaped(*findArgumentType("i8"), {call.results.size() * resultPitch}));
    results.allocate();
    arguments.push_back(pass(results, true));
  }
  auto kernel = std::make_shared<Kernel>(module.kernel(entry.name));
  return Launch([=] { kernel->dispatch(arguments, workload); });
}

Status Sample::perform(const Call &call) {
  const Result<Loaded> &loaded = session.load(test, call, build);
  HRX_TRY(loaded);
  Result<Launch> launch = std::visit(
      [&](const auto &entry) { return prepare(call, loaded->module, entry); }, loaded->entry);
  HRX_TRY(launch);
  lastCallee = &call.callee;
  launches.emplace_back(std::move(*launch))();
  loaded->module.check();

  auto passed = llvm::map_to_vector(call.arguments, [&](Slot slot) { return &values[slot]; });
  if (call.callee.kind == Callee::Function)
    passed.push_back(&resultBuffers.back());
  // Whole buffers come back, so that a stray write beside a view is seen.
  for (const Value *value : passed)
    if (Storage &storage = *value->storage; storage.buffer.get())
      throwOnError(hrx_read(storage.bytes.data(), storage.buffer));
  for (auto [i, slot] : llvm::enumerate(call.results))
    values[slot] = {.element = test.variables[slot].type.element,
                    .storage = resultBuffers.back().storage,
                    .offset = i * resultPitch};
  return {};
}

Status Sample::perform(const Expect &expect) {
  Status outcome = compare(values[expect.actual], values[expect.expected], expect.comparison);
  if (outcome)
    return {};
  return Failure{formatv("%{0} does not match %{1}: {2}", test.variables[expect.actual].name,
                         test.variables[expect.expected].name, outcome.failure().message)};
}

Status Sample::perform(const ExpectShape &expect) {
  Result<std::vector<uint64_t>> shape = resolve(expect.shape);
  HRX_TRY(shape);
  if (values[expect.value].shape == *shape)
    return {};
  return Failure{formatv("%{0} has shape {1}, expected {2}", test.variables[expect.value].name,
                         spellShape(values[expect.value].shape), spellShape(*shape))};
}

Status Sample::perform(const WriteFile &write) {
  Value value = values[write.value];
  if (!write.onlyOnFailure)
    return writeArrayFile(value, write.path, test.variables[write.value].name);
  value.storage = std::make_shared<Storage>(value.storage->bytes);
  pendingFiles.emplace_back(std::move(value), &write);
  return {};
}

Failure Sample::lose(const Error &error) {
  if (error.code() == HRX_ERROR_SANITIZER) {
    faulted = true;
    // A module keeps its first report, so it cannot serve again.
    session.unload(*lastCallee, build);
    // The kernel may have gone on to a fault.
    Handle<hrx_error, hrx_error_release> fault(
        hrx_device_wait(session.chosen.device.get(), HRX_FOREVER));
    session.isLost |= fault.get() != nullptr;
    return {std::string("a check failed:\n") + error.what()};
  }
  faulted = session.isLost |= error.code() == HRX_ERROR_DEVICE_FAULT;
  return {session.chosen.explain(error)};
}

Status Sample::attempt(const Step &step) try {
  return std::visit([&](const auto &action) { return perform(action); }, step.action);
} catch (const Error &error) {
  return lose(error);
} catch (const std::bad_alloc &) {
  return Failure{"out of memory"};
} catch (const std::length_error &) {
  return Failure{"out of memory"};
}

std::vector<std::string> Sample::run() {
  if (session.chosen.simulator)
    session.chosen.simulator->resetStatistics();
  std::vector<std::string> failures;
  for (const Step &step : test.steps) {
    Status outcome = attempt(step);
    if (outcome)
      continue;
    failures.push_back(step.location + ": " + outcome.failure().message);
    if (std::holds_alternative<Define>(step.action) || std::holds_alternative<Call>(step.action))
      break;
  }
  if (!failures.empty())
    for (const auto &[value, write] : pendingFiles) {
      Status written = writeArrayFile(value, write->path, test.variables[write->value].name);
      failures.push_back(written ? "wrote " + write->path : written.failure().message);
    }
  return failures;
}

Result<std::string> Sample::measure() try {
  if (session.chosen.simulator) {
    hrx_sim_statistics counts{};
    session.chosen.simulator->getStatistics(&counts);
    return formatv("{0} instructions executed (valu {1}, salu {2}, vmem {3}, smem {4}, lds {5}, "
                   "wait {6})",
                   counts.valu + counts.salu + counts.vmem + counts.smem + counts.lds + counts.wait,
                   counts.valu, counts.salu, counts.vmem, counts.smem, counts.lds, counts.wait)
        .str();
  }
  // The shorter batches warm the device up.
  constexpr std::chrono::milliseconds shortestBatch(100);
  for (uint64_t runs = 1;; runs *= 2) {
    auto start = std::chrono::steady_clock::now();
    for (uint64_t i = 0; i < runs; ++i)
      for (const Launch &launch : launches)
        launch();
    session.chosen.device.wait();
    std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed >= shortestBatch || launches.empty())
      return formatv("{0:f2} us, the mean of {1} runs on {2}", elapsed.count() / double(runs), runs,
                     session.chosen.device.name())
          .str();
  }
} catch (const Error &error) {
  return lose(error);
}

} // namespace hrx::check
