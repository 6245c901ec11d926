#include "Kernel.h"
#include "Buffer.h"
#include "Refusals.h"
#include "hrx/Artifact/SliceSizes.h"

#include <algorithm>
#include <cstring>

namespace hrx::runtime {

using std::to_string;

static std::string describeShape(const auto &extents) {
  return joinText(extents, " x ", [](auto extent) { return to_string(extent); });
}

static void appendWord(std::vector<std::byte> &bytes, uint64_t word) {
  auto added = std::as_bytes(std::span(&word, 1));
  bytes.insert(bytes.end(), added.begin(), added.end());
}

Kernel::Kernel(const Module &module, const KernelEntry &entry)
    : entry(entry), gpu(module.gpu), title("kernel '" + entry.name + "'") {
  describeParameters();
  loaded = module.findKernel(entry);
  if (auto [x, y, z] = entry.workgroupSize; uint64_t{x} * y * z > gpu.maxItemsInWorkgroup)
    refuseFile(title + " has workgroups of " + describeShape(entry.workgroupSize) +
               " work-items, but the device allows " + to_string(gpu.maxItemsInWorkgroup));
}

void Kernel::describeParameters() {
  for (const KernelArgument &argument : entry.args) {
    std::string label = "argument '" + argument.name + "' of " + title;
    const DataType &type = typeOf(argument.type, label);
    bool mayBeNarrow = type.kind == DataType::Index || type.kind == DataType::Offset;
    if (argument.size > sizeof(int64_t) || argument.size * 8 < (mayBeNarrow ? 32 : type.bits))
      refuseFile(label + " has type " + argument.type + ", but " + to_string(argument.size) +
                 " bytes");
    Parameter &parameter = parameters.emplace_back(Parameter{.label = label});
    if (type.kind != DataType::Buffer)
      parameter.scalar.emplace(label, type, argument.size, argument.limits);
  }

  for (const WorkloadArgument &argument : entry.workload) {
    std::string label = "workload argument '" + argument.name + "' of " + title;
    std::optional<size_t> fallback;
    for (size_t i = 0; i < parameters.size(); ++i)
      if (entry.args[i].name == argument.name && parameters[i].scalar)
        fallback = i;
    bool shapesGrid = std::ranges::any_of(entry.workgroups, [&](const Formula &count) {
      return count.reads(workloadParameters.size());
    });
    ScalarParameter scalar(label, typeOf(argument.type, label), sizeof(int64_t), argument.limits);
    workloadParameters.push_back({label, scalar, fallback, shapesGrid});
  }
}

int64_t Kernel::evaluate(const Formula &formula, std::span<const int64_t> values) const {
  Result<int64_t> result = formula.evaluate(values);
  if (!result)
    refuse("cannot launch " + title + ": " + result.failure().message);
  return *result;
}

uint64_t Kernel::bindBuffer(size_t position, const hrx_value &value, bool runs,
                            LaunchScratch &scratch) const {
  Dispatch &dispatch = scratch.dispatch;
  const std::string &label = parameters[position].label;
  Access access = entry.args[position].access;
  if (value.kind != HRX_VALUE_SLICE)
    refuse(label + " needs a buffer");
  if (!value.as.slice.buffer && access == Access::None)
    return 0;

  Region region = regionOf(value.as.slice, gpu, label);
  Use use = region.use(access != Access::Read);
  if (runs && access != Access::None) {
    dispatch.noteAccess(region.allocation->pool, use.writes);
    size_t earlier = dispatch.uses.size();
    scratch.buffers.findUses(position, use, dispatch.uses);
    scratch.buffers.check(position, use, dispatch.uses.size() > earlier && region.size != 0, label);
    dispatch.owners.emplace_back(std::move(region.allocation));
  }
  return use.begin;
}

void Kernel::convertScalars(std::span<const hrx_value> args, LaunchScratch &scratch) const {
  if (args.size() != parameters.size())
    refuseCount(title, " arguments", entry.args, args.size());
  scratch.arguments.resize(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    const std::optional<ScalarParameter> &scalar = parameters[i].scalar;
    scratch.arguments[i] = scalar ? scalar->convert(args[i]) : 0;
  }
  for (const Formula &condition : entry.argConditions)
    if (!evaluate(condition, scratch.arguments))
      refuseCondition(title, condition, entry.args, scratch.arguments);
}

void Kernel::bindWorkload(const Launch &launch, LaunchScratch &scratch) const {
  if (!launch.workload.empty() && launch.workload.size() != workloadParameters.size())
    refuseCount(title, " workload arguments", entry.workload, launch.workload.size());
  scratch.values.assign(workloadParameters.size(), 0);
  scratch.omitted.clear();
  for (size_t i = 0; i < workloadParameters.size(); ++i) {
    const WorkloadParameter &parameter = workloadParameters[i];
    if (!launch.workload.empty() && launch.workload[i].kind != HRX_VALUE_DEFAULT)
      scratch.values[i] = parameter.scalar.convert(launch.workload[i]);
    else if (parameter.fallback)
      scratch.values[i] = parameter.scalar.convert(launch.args[*parameter.fallback]);
    else if (!parameter.shapesGrid)
      scratch.omitted.push_back(i);
    else
      refuse(parameter.label + " needs a value: the grid depends on it");
  }
  for (const Formula &condition : entry.workloadConditions)
    if (std::ranges::none_of(scratch.omitted, [&](size_t i) { return condition.reads(i); }) &&
        !evaluate(condition, scratch.values))
      refuseCondition(title, condition, entry.workload, scratch.values);
  if (!scratch.omitted.empty())
    completeWorkload(scratch);
}

/// A condition that links an omitted value to a given one also limits the given one, and the code
/// relies on that limit. So the launch is accepted only if some choice of the omitted values meets
/// every condition. This tries each given value, 1, and the omitted values' own limits.
void Kernel::completeWorkload(LaunchScratch &scratch) const {
  std::vector<int64_t> &values = scratch.values;
  auto isOmitted = [&](size_t i) { return std::ranges::binary_search(scratch.omitted, i); };
  auto tie = [&]() -> std::pair<size_t, const Formula *> {
    for (const Formula &condition : entry.workloadConditions)
      for (size_t omitted : scratch.omitted)
        for (size_t given = 0; given < values.size() && condition.reads(omitted); ++given)
          if (!isOmitted(given) && condition.reads(given))
            return {omitted, &condition};
    return {};
  };
  auto fitsNear = [&](int64_t wanted) {
    for (size_t omitted : scratch.omitted)
      values[omitted] = workloadParameters[omitted].scalar.nearest(wanted);
    return std::ranges::all_of(entry.workloadConditions, [&](const Formula &condition) {
      Result<int64_t> result = condition.evaluate(values);
      return result && *result != 0;
    });
  };
  auto [omitted, condition] = tie();
  if (!condition)
    return;
  for (size_t given = 0; given < values.size(); ++given)
    if (!isOmitted(given) && fitsNear(values[given]))
      return;
  if (!fitsNear(1) && !fitsNear(INT64_MAX) && !fitsNear(INT64_MIN))
    refuse(workloadParameters[omitted].label + " needs a value: the kernel requires " +
           condition->describe());
}

/// Returns false if the grid is empty.
bool Kernel::checkGrid(const std::array<int64_t, 3> &counts) const {
  auto refuseGrid = [&](const std::string &reason) {
    refuse(title + " would launch " + describeShape(counts) + " workgroups of " +
           describeShape(entry.workgroupSize) + ", but " + reason);
  };
  int64_t fewest = std::ranges::min(counts);
  if (fewest < 0)
    refuseGrid("a count cannot be negative");
  if (fewest == 0)
    return false;

  __int128 items = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (counts[axis] > gpu.maxWorkgroups[axis])
      refuseGrid("the device allows " + to_string(gpu.maxWorkgroups[axis]) + " workgroups along " +
                 "xyz"[axis]);
    items *= counts[axis] * entry.workgroupSize[axis];
    if (items > gpu.maxItemsInGrid)
      refuseGrid("the device allows " + to_string(gpu.maxItemsInGrid) + " work-items in all");
  }
  return true;
}

bool Kernel::measure(const Launch &launch, LaunchScratch &scratch) const {
  convertScalars(launch.args, scratch);
  std::array<int64_t, 3> counts;
  if (launch.workgroups) {
    counts = *launch.workgroups;
  } else {
    bindWorkload(launch, scratch);
    for (size_t axis = 0; axis < 3; ++axis)
      counts[axis] = evaluate(entry.workgroups[axis], scratch.values);
  }
  if (!checkGrid(counts))
    return false;
  std::ranges::copy(counts, scratch.dispatch.workgroups.begin());
  for (const Formula &condition : entry.bodyConditions)
    if (!evaluate(condition, scratch.arguments))
      refuseCondition(title, condition, entry.args, scratch.arguments);
  scratch.buffers.begin(entry, scratch.arguments, counts);
  return true;
}

bool Kernel::prepare(const Launch &launch, LaunchScratch &scratch) const {
  bool runs = measure(launch, scratch);
  Dispatch &dispatch = scratch.dispatch;
  dispatch.uses.clear();
  dispatch.owners.clear();
  dispatch.owners.emplace_back(loaded);
  dispatch.kernel = loaded.get();
  dispatch.hostAccess = HostAccess::None;
  std::vector<std::byte> &bytes = dispatch.arguments;
  const std::optional<uint64_t> &mark = loaded->sliceSizesMark;
  bytes.assign(mark ? sliceSizesOffset(entry.kernargSize) : entry.kernargSize, {});
  if (mark)
    appendWord(bytes, *mark);
  for (size_t i = 0; i < parameters.size(); ++i) {
    uint64_t bits =
        parameters[i].scalar ? scratch.arguments[i] : bindBuffer(i, launch.args[i], runs, scratch);
    std::memcpy(&bytes[entry.args[i].offset], &bits, entry.args[i].size);
    if (mark && !parameters[i].scalar)
      appendWord(bytes, launch.args[i].as.slice.size);
  }
  bytes.resize(std::max<size_t>(bytes.size(), loaded->argumentBytes));
  return runs;
}

} // namespace hrx::runtime
