// Which targets a job is compiled for, and `--retarget`.
#include "Stages.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/TargetParser/TargetParser.h"

namespace hrx {

/// chip (`:` mode (`+` | `-`))*
static FailureOr<TargetId> parseTarget(StringRef text, Location location) {
  SmallVector<StringRef> parts;
  text.split(parts, ':');
  TargetId target{Chip::named(parts.front())};
  if (!target.chip) {
    auto known =
        llvm::map_to_vector(Chip::all(), [](const Chip &chip) -> StringRef { return chip.name; });
    return report(location, Diag::UnknownTarget, parts.front(), suggestion(parts.front(), known));
  }
  SmallVector<StringRef, 2> modes = target.chip->modes();
  for (StringRef mode : modes)
    for (bool isOn : {false, true})
      if (llvm::is_contained(parts, mode.str() + (isOn ? "+" : "-"))) {
        target.modes.push_back({mode, isOn});
        break;
      }
  if (target.modes.size() + 1 != parts.size())
    return report(
        location, Diag::BadTargetSuffix, text, target.chip->name,
        modes.empty() ? "none" : ":" + llvm::join(modes, " and :") + ", each once and with + or -");
  return target;
}

static FailureOr<SmallVector<TargetId>> parseTargets(ArrayRef<std::string> names,
                                                     Location nowhere) {
  SmallVector<TargetId> targets;
  bool isValid = true;
  for (const std::string &name : names) {
    FailureOr<TargetId> target = parseTarget(name, nowhere);
    isValid &= succeeded(target);
    if (failed(target))
      continue;
    // The bundle format's rule, which leaves every device at most one entry to choose.
    for (const TargetId &other : targets)
      if (other.chip == target->chip &&
          !llvm::equal(other.modes, target->modes, [](auto a, auto b) { return a.name == b.name; }))
        return report(nowhere, Diag::OverlappingTargets, other.name(), target->name());
    if (!llvm::is_contained(targets, *target))
      targets.push_back(*target);
  }
  if (!isValid)
    return failure();
  return targets;
}

FailureOr<SmallVector<TargetId>> chooseTargets(const Job &job, ModuleOp program) {
  if (!job.targets.empty())
    return parseTargets(job.targets, UnknownLoc::get(program.getContext()));

  SmallVector<TargetId> targets;
  auto add = [&](StringRef name) {
    TargetId target{Chip::named(name)};
    if (target.chip && !llvm::is_contained(targets, target))
      targets.push_back(target);
  };
  loom::KernelOp pinned;
  std::vector<std::string> roots = withLaunchedKernels(program, job.roots);
  for (auto kernel : program.getOps<loom::KernelOp>())
    if (kernel.getChip() && isRequested(kernel, roots)) {
      pinned = kernel;
      add(*kernel.getChip());
    }
  if (targets.empty() && pinned) {
    FailureOr<TargetId> target = parseTarget(*pinned.getChip(), pinned.getLoc());
    if (failed(target))
      return failure();
    targets.push_back(*target);
  }
  if (targets.empty())
    for (auto record : program.getOps<loom::TargetOp>())
      add(record.getChip());
  if (targets.empty())
    targets.push_back({&Chip::fallback()});
  return targets;
}

/// From LLVM, which also knows chips that are not in the table. Empty for another maker's.
static std::optional<unsigned> defaultWaveSize(StringRef chip) {
  using namespace llvm::AMDGPU;
  GPUKind kind = parseArchAMDGCN(chip);
  if (kind == GK_NONE)
    return std::nullopt;
  return getArchAttrAMDGCN(kind) & FEATURE_WAVE32 ? 32 : 64;
}

/// Of the versions of one kernel, function or template, those to carry over to `chip`: none if
/// one suits it already, else those for the chip that is most like it.
template <typename Op>
static SmallVector<Op> toCarryOver(SmallVector<Op> versions, const Chip &chip) {
  if (llvm::any_of(versions, [&](Op version) {
        return !version.getChip() || version.getChip() == chip.name ||
               version.getChip() == chip.family.name;
      }))
    return {};
  auto likeness = [&](Op version) {
    const Chip *other = Chip::named(*version.getChip());
    std::optional<unsigned> waveSize = defaultWaveSize(*version.getChip());
    return std::tuple(other && other->family.name == chip.family.name,
                      waveSize == chip.family.defaultWaveSize, waveSize.has_value());
  };
  StringRef nearest = *llvm::max_element(versions, [&](Op a, Op b) {
                         return likeness(a) < likeness(b);
                       })->getChip();
  llvm::erase_if(versions, [&](Op version) {
    return version.getChip() != nearest || !defaultWaveSize(nearest);
  });
  return versions;
}

void retarget(ModuleOp program, const Chip &chip, ArrayRef<std::string> roots) {
  llvm::MapVector<StringRef, SmallVector<loom::KernelOp>> kernels;
  for (auto kernel : program.getOps<loom::KernelOp>())
    if (isRequested(kernel, roots))
      kernels[kernel.getExportedName()].push_back(kernel);
  for (const auto &versions : llvm::make_second_range(kernels))
    for (loom::KernelOp kernel : toCarryOver(versions, chip)) {
      if (!kernel.getSubgroupSize())
        kernel.setSubgroupSize(defaultWaveSize(*kernel.getChip()));
      kernel->setAttr(writtenForAttrName, kernel.getChipAttr());
      kernel.setChip(chip.name);
    }

  llvm::MapVector<StringRef, SmallVector<loom::FuncOp>> functions;
  for (auto function : program.getOps<loom::FuncOp>())
    functions[function.getFamily().value_or(function.getSymbol())].push_back(function);
  for (const auto &versions : llvm::make_second_range(functions))
    for (loom::FuncOp function : toCarryOver(versions, chip))
      function.setChip(chip.name);
}

} // namespace hrx
