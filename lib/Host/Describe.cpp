#include "hrx/Artifact/File.h"
#include "hrx/Artifact/Join.h"
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/Run.h"

#include <ostream>

namespace hrx::host {

static void describeArgument(std::ostream &out, const char *role, const auto &argument) {
  out << "  " << role << ' ' << argument.name << ": " << argument.type;
  const ValueLimits &limits = argument.limits;
  if (limits.min)
    out << ", at least " << *limits.min;
  if (limits.max)
    out << ", at most " << *limits.max;
  if (limits.multipleOf != 1)
    out << ", a multiple of " << limits.multipleOf;
}

static void describeConditions(std::ostream &out, std::span<const Formula> conditions) {
  for (const Formula &condition : conditions)
    out << "  requires " << condition.text() << '\n';
}

static void describeKernel(std::ostream &out, const KernelEntry &kernel) {
  out << "kernel " << kernel.name;
  if (!kernel.variant.empty())
    out << ' ' << describeVariant(kernel.variant);
  out << " for " << kernel.target << '\n';
  for (const KernelArgument &argument : kernel.args) {
    describeArgument(out, "argument", argument);
    if (argument.type == "buffer")
      out << ", access " << accessName(argument.access);
    out << '\n';
  }
  describeConditions(out, kernel.argConditions);
  for (const WorkloadArgument &argument : kernel.workload) {
    describeArgument(out, "workload", argument);
    out << '\n';
  }
  describeConditions(out, kernel.workloadConditions);

  auto [x, y, z] = kernel.workgroupSize;
  const KernelResources &used = kernel.resources;
  out << "  workgroups " << joinText(kernel.workgroups, ", ", &Formula::text) << '\n'
      << "  workgroup size " << x << ", " << y << ", " << z << " in waves of "
      << kernel.subgroupSize << '\n'
      << "  uses " << used.vgprs << " VGPRs, " << used.sgprs << " SGPRs, " << used.ldsBytes
      << " bytes of LDS, " << used.scratchBytes << " of scratch, " << used.codeBytes
      << " of code\n";
}

Status describeFile(const std::string &path, std::ostream &out) {
  Result<std::string> file = readWholeFile(path);
  HRX_TRY(file);
  Result<std::vector<CodeObject>> objects = readCodeObjects(*file);
  if (!objects)
    return Failure{path + ": " + objects.failure().message};
  for (const CodeObject &object : *objects)
    for (const KernelEntry &kernel : object.manifest.kernels)
      describeKernel(out, kernel);
  return {};
}

} // namespace hrx::host
