#include "Program.h"
#include "Buffer.h"
#include "LaunchLevels.h"
#include "Refusals.h"
#include "TemporaryBlocks.h"

namespace hrx::runtime {

using std::to_string;

Program::Program(std::shared_ptr<const Module> module, const ProgramEntry &entry)
    : module(std::move(module)), entry(entry), title("program '" + entry.name + "'") {
  for (const ProgramArgument &argument : entry.args) {
    std::string label = labelOf(scalars.size());
    const DataType &type = typeOf(argument.type, label);
    std::optional<ScalarParameter> &scalar = scalars.emplace_back();
    if (type.kind != DataType::Buffer)
      scalar.emplace(label, type, sizeof(int64_t), argument.limits);
  }
  for (const ProgramParameter &parameter : entry.parameters)
    parameters.push_back({parameter.name.c_str(), parameter.buffer, uint64_t(parameter.offset),
                          uint64_t(parameter.size)});
  auto available = kernelsFor(this->module->manifest, entry);
  for (const ProgramLaunch &launch : entry.launches)
    if (const KernelEntry &kernel = *available.at(launch.kernel); !kernels.contains(kernel.name))
      kernels.emplace(kernel.name, Launched{kernel, Kernel(*this->module, kernel)});
}

std::string Program::labelOf(size_t argument) const {
  return "argument '" + entry.args[argument].name + "' of " + title;
}

/// One call of `prepare`. The public methods are its stages, in order.
class Program::Recording {
public:
  Recording(const Program &program, std::span<const uint64_t> offsets)
      : program(program), entry(program.entry), offsets(offsets),
        buffers(entry.args.size() + entry.temporaries.size()) {}

  void bind(std::span<const hrx_value> args) {
    if (args.size() != entry.args.size())
      refuseCount(program.title, " arguments", entry.args, args.size());
    if (!offsets.empty() && offsets.size() != entry.parameters.size())
      refuse(program.title + " has " + to_string(entry.parameters.size()) +
             " parameters, but was given " + to_string(offsets.size()) + " offsets");
    values.resize(args.size());
    for (size_t i = 0; i < args.size(); ++i)
      if (const std::optional<ScalarParameter> &scalar = program.scalars[i])
        values[i] = scalar->convert(args[i]);
      else
        bindBuffer(i, args[i]);
    for (const Formula &condition : entry.argConditions)
      if (!evaluate(condition))
        refuseCondition(program.title, condition, entry.args, values);
  }

  void schedule() {
    LaunchLevels levels(entry);
    for (size_t number = 0; number < entry.launches.size(); ++number)
      inLaunch(number, [&] {
        const ProgramLaunch &launch = entry.launches[number];
        if (launch.condition && !evaluate(*launch.condition))
          return;
        Step step = stepOf(number);
        if (!program.kernels.at(launch.kernel).kernel.measure(step.call(), scratch))
          return;
        step.level = levels.place(number, touchesOf(step));
        steps.push_back(std::move(step));
      });
  }

  void allocateTemporaries(Device &device) {
    std::map<size_t, Lifetime> used;
    for (const Step &step : steps)
      for (const auto &[position, slice] : step.slices)
        if (slice.buffer >= entry.args.size()) {
          // A temporary that is read before it is written must not show another's data, so it is
          // live from the first level.
          Lifetime first{slice.use.writes ? step.level : 0, 0, 0};
          Lifetime &life = used.try_emplace(slice.buffer, first).first->second;
          life.firstLevel = std::min(life.firstLevel, step.level);
          life.lastLevel = std::max(life.lastLevel, step.level);
        }
    uint64_t given = device.gpu->allocationAlignment();
    std::vector<Lifetime> lifetimes;
    for (auto [buffer, life] : used) {
      uint64_t alignment = temporary(buffer).alignment;
      life.bytes = buffers[buffer].size + alignment - std::min(alignment, given);
      lifetimes.push_back(life);
    }

    TemporaryBlocks blocks(lifetimes);
    for (uint64_t size : blocks.sizes)
      storage.push_back({nullptr, device.allocate(Pool::Device, size)});
    auto block = blocks.blockOf.begin();
    for (const auto &[buffer, life] : used) {
      hrx_buffer &home = storage[*block++];
      buffers[buffer].handle = &home;
      buffers[buffer].start =
          -reinterpret_cast<uintptr_t>(home.allocation->data) % temporary(buffer).alignment;
    }
  }

  std::vector<std::vector<Dispatch>> dispatches() {
    std::vector<std::vector<Dispatch>> levels;
    for (Step &step : steps)
      inLaunch(step.launch, [&] {
        levels.resize(std::max(levels.size(), step.level + 1));
        for (const auto &[position, slice] : step.slices)
          step.args[position] = valueOf(slice);
        program.kernels.at(entry.launches[step.launch].kernel).kernel.prepare(step.call(), scratch);
        levels[step.level].push_back(std::move(scratch.dispatch));
      });
    return levels;
  }

private:
  /// An argument or a temporary.
  struct Bound {
    hrx_buffer *handle = nullptr;
    uint64_t start = 0;
    uint64_t size = 0;
    size_t space = 0;
  };

  /// A launch whose condition holds and whose grid is not empty.
  struct Step {
    Launch call() const { return {args, workload, workgroups ? &*workgroups : nullptr}; }

    size_t launch;
    /// The buffer arguments are empty until the temporaries have been allocated.
    std::vector<hrx_value> args;
    std::vector<hrx_value> workload;
    std::optional<std::array<int64_t, 3>> workgroups;
    /// What each buffer that the kernel uses is given, by the position of its argument.
    std::vector<std::pair<size_t, LaunchLevels::Touch>> slices;
    size_t level = 0;
  };

  void inLaunch(size_t number, auto action) const {
    try {
      action();
    } catch (const hrx_error &error) {
      throw hrx_error(error.code,
                      "launch " + to_string(number) + " of " + program.title + ": " + error.what());
    }
  }

  int64_t evaluate(const Formula &formula) const {
    return valueOrThrow(formula.evaluate(values), HRX_ERROR_INVALID_ARGUMENT);
  }

  const Temporary &temporary(size_t buffer) const {
    return entry.temporaries[buffer - entry.args.size()];
  }

  void bindBuffer(size_t position, const hrx_value &value) {
    if (value.kind != HRX_VALUE_SLICE)
      refuse(program.labelOf(position) + " needs a buffer");
    const hrx_slice &slice = value.as.slice;
    if (slice.buffer || entry.args[position].access != Access::None)
      regionOf(slice, program.module->gpu, program.labelOf(position));
    size_t space = spaceOf.try_emplace(slice.buffer, position).first->second;
    buffers[position] = {slice.buffer, slice.offset, slice.size, space};
  }

  /// A temporary is sized only if a launch needs it: in a branch, its formula may not apply.
  const Bound &sized(size_t buffer) {
    if (buffer < entry.args.size())
      return buffers[buffer];
    int64_t size = evaluate(temporary(buffer).size);
    if (size < 0)
      refuse("temporary '" + temporary(buffer).name + "' would have " + to_string(size) + " bytes");
    return buffers[buffer] = {.size = uint64_t(size), .space = buffer};
  }

  Use locate(const BufferRange &range, const std::string &kernel, bool writes) {
    const Bound &bound = sized(range.buffer);
    __int128 begin = evaluate(range.offset);
    if (range.parameter && !offsets.empty())
      begin += __int128{offsets[*range.parameter]} - entry.parameters[*range.parameter].offset;
    int64_t size = range.size ? evaluate(*range.size) : 0;
    if (begin < 0 || size < 0 || begin + size > bound.size)
      refuse(
          "kernel '" + kernel + "' is given " +
          (range.parameter ? "parameter '" + entry.parameters[*range.parameter].name + "', " : "") +
          (range.size ? to_string(size) + " bytes at" : "all from") + " offset " +
          (begin < 0 ? to_string(int64_t(begin)) : to_string(uint64_t(begin))) + " of '" +
          entry.bufferName(range.buffer) + "', which has " + to_string(bound.size) + " bytes");
    uint64_t end = range.size ? uint64_t(begin + size) : bound.size;
    return {bound.start + uint64_t(begin), bound.start + end, writes};
  }

  /// `step` must be the one that was measured last.
  std::vector<LaunchLevels::Touch> touchesOf(const Step &step) const {
    std::vector<LaunchLevels::Touch> touches;
    for (const auto &[position, slice] : step.slices) {
      std::vector<Use> uses;
      scratch.buffers.findUses(position, slice.use, uses);
      for (Use use : uses)
        touches.push_back({slice.buffer, slice.space, use});
    }
    return touches;
  }

  hrx_value scalarOf(const Formula &formula, const std::string &typeName) const {
    hrx_value value = hrx_integer_value(evaluate(formula));
    if (const DataType &type = *findArgumentType(typeName); !type.isInteger())
      value = {HRX_VALUE_BITS, {.bits = value.as.integer & UINT64_MAX >> (64 - type.bits)}};
    return value;
  }

  hrx_value valueOf(const LaunchLevels::Touch &touch) const {
    const Bound &bound = buffers[touch.buffer];
    // A temporary had no address yet when the touch was recorded, so its start is added now.
    uint64_t moved = touch.buffer < entry.args.size() ? 0 : bound.start;
    return hrx_slice_value(
        {bound.handle, touch.use.begin + moved, touch.use.end - touch.use.begin});
  }

  Step stepOf(size_t number) {
    const ProgramLaunch &launch = entry.launches[number];
    const KernelEntry &kernel = program.kernels.at(launch.kernel).entry;
    Step step{.launch = number};
    for (const KernelArgument &argument : kernel.args) {
      size_t position = step.args.size();
      const auto *range = std::get_if<BufferRange>(&launch.args[position]);
      step.args.push_back(range
                              ? hrx_slice_value({})
                              : scalarOf(std::get<Formula>(launch.args[position]), argument.type));
      if (range && argument.access != Access::None) {
        Use use = locate(*range, kernel.name, argument.access != Access::Read);
        step.slices.push_back({position, {range->buffer, buffers[range->buffer].space, use}});
      }
    }
    for (const Formula &formula : launch.workload)
      step.workload.push_back(scalarOf(formula, kernel.workload[step.workload.size()].type));
    if (!launch.workgroups.empty())
      std::ranges::transform(launch.workgroups, step.workgroups.emplace().begin(),
                             [&](const Formula &count) { return evaluate(count); });
    return step;
  }

  const Program &program;
  const ProgramEntry &entry;
  std::span<const uint64_t> offsets;
  /// The values that formulas use for the arguments.
  std::vector<int64_t> values;
  std::vector<Bound> buffers;
  std::map<const hrx_buffer *, size_t> spaceOf;
  std::vector<Step> steps;
  std::vector<hrx_buffer> storage;
  LaunchScratch scratch;
};

std::vector<std::vector<Dispatch>> Program::prepare(Device &device, std::span<const hrx_value> args,
                                                    std::span<const uint64_t> offsets) const {
  Recording recording(*this, offsets);
  recording.bind(args);
  recording.schedule();
  recording.allocateTemporaries(device);
  return recording.dispatches();
}

} // namespace hrx::runtime
