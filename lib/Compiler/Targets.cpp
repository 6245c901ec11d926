// Which targets a job is compiled for.
#include "Stages.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {

/// chip (`:` mode (`+` | `-`))*
static FailureOr<TargetId> parseTarget(StringRef text, Location location) {
  SmallVector<StringRef> parts;
  text.split(parts, ':');
  TargetId target{findChip(parts.front(), location)};
  if (!target.chip)
    return failure();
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

FailureOr<SmallVector<TargetId>> chooseTargets(const Job &job, ModuleOp module) {
  if (!job.targets.empty())
    return parseTargets(job.targets, UnknownLoc::get(module.getContext()));

  SmallVector<TargetId> targets;
  auto add = [&](StringRef name) {
    TargetId target{Chip::named(name)};
    if (target.chip && !llvm::is_contained(targets, target))
      targets.push_back(target);
  };
  loom::KernelOp pinned;
  std::vector<std::string> roots = withLaunchedKernels(module, job.roots);
  for (auto kernel : module.getOps<loom::KernelOp>())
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
    for (auto record : module.getOps<loom::TargetOp>())
      add(record.getChip());
  if (targets.empty())
    targets.push_back({&Chip::fallback()});
  return targets;
}

} // namespace hrx
