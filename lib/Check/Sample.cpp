#include "Sample.h"

#include "hrx/Artifact/Join.h"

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

Status Sample::perform(const Call &call) {
  const Result<LoadedKernel> &loaded = session.load(test, call, build);
  HRX_TRY(loaded);
  const KernelEntry &entry = loaded->entry;
  if (call.callee.isKernel)
    HRX_TRY(checkSignature(test, call, call.arguments, entry.args, "arguments"));
  if (!call.workload.empty())
    HRX_TRY(checkSignature(test, call, call.workload, entry.workload, "workload"));

  Launch &launch = launches.emplace_back(&loaded->kernel);
  std::vector<const Value *> passed;
  for (Slot slot : call.arguments) {
    passed.push_back(&values[slot]);
    launch.arguments.push_back(pass(slot));
  }
  for (auto [i, argument] : llvm::enumerate(entry.workload))
    launch.workload.push_back(call.workload.empty() ? defaultWorkload(entry, argument.name)
                                                    : pass(call.workload[i]));
  if (!call.callee.isKernel) {
    Value &results = resultBuffers.emplace_back(
        *Value::shaped(*findArgumentType("i8"), {call.results.size() * resultPitch}));
    results.allocate();
    passed.push_back(&results);
    launch.arguments.push_back(pass(results, true));
  }

  launch.kernel->dispatch(launch.arguments, launch.workload);
  loaded->module.check();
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
    return writeNpy(value, write.path);
  value.storage = std::make_shared<Storage>(value.storage->bytes);
  pendingFiles.emplace_back(std::move(value), write.path);
  return {};
}

Failure Sample::lose(const Error &error) {
  if (error.code() == HRX_ERROR_SANITIZER) {
    faulted = true;
    session.unloadSanitized();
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
    for (const auto &[value, path] : pendingFiles) {
      Status written = writeNpy(value, path);
      failures.push_back(written ? "wrote " + path : written.failure().message);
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
        launch.kernel->dispatch(launch.arguments, launch.workload);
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
