// `hrx-run --info`.
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/Array.h"
#include "hrx/Run/Run.h"
#include "hrx/Support/File.h"
#include "hrx/Support/Join.h"

#include <ostream>

namespace hrx::run {

using namespace host;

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
    out << "  requires " << condition.describe() << '\n';
}

static void describeSignature(std::ostream &out, const char *kind, const auto &entry) {
  out << kind << ' ' << entry.name;
  if (!entry.variant.empty())
    out << ' ' << describeVariant(entry.variant);
  out << " for " << entry.target << '\n';
  for (const auto &argument : entry.args) {
    describeArgument(out, "argument", argument);
    if (argument.type == "buffer")
      out << ", access " << accessName(argument.access);
    if (!argument.elementType.empty())
      out << ", as " << argument.elementType;
    out << '\n';
  }
  describeConditions(out, entry.argConditions);
}

static void describeRanges(std::ostream &out, const std::string &buffer, bool areSure,
                           std::span<const TouchedRange> ranges) {
  for (const TouchedRange &range : ranges)
    out << "  " << (areSure ? "is sure to " : "may ") << (range.writes ? "write " : "read ")
        << buffer << " from byte " << range.begin.text() << " up to " << range.end.text()
        << (range.noalias ? ", unaliased\n" : "\n");
}

/// What the loader checks a launch's buffers against, and orders launches by.
static void describeBytes(std::ostream &out, const KernelEntry &kernel) {
  for (const KernelArgument &argument : kernel.args) {
    describeRanges(out, argument.name, true, argument.sureRanges);
    describeRanges(out, argument.name, false, argument.mayRanges);
    for (const auto &[multipleOf, offset, condition] : argument.alignments)
      out << "  needs " << argument.name << (offset.text() == "0" ? "" : " at " + offset.text())
          << " aligned to " << multipleOf << " bytes"
          << (condition ? " if " + condition->text() : "") << '\n';
  }
  for (const NamedFormula &term : kernel.terms)
    out << "  where " << term.name << " = " << term.value.text() << '\n';
  if (!kernel.gridNames.empty())
    out << "  where " << joinText(kernel.gridNames) << " count the workgroups\n";
}

static void describeKernel(std::ostream &out, const KernelEntry &kernel) {
  describeSignature(out, "kernel", kernel);
  describeConditions(out, kernel.bodyConditions);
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
  describeBytes(out, kernel);
}

/// A float's formula chooses among arguments and encodings. This shows each encoding as its number.
static std::string spellFloat(const DataType &type, std::string_view formula) {
  if (Result<Formula> constant = Formula::parse(formula, {}))
    if (Result<int64_t> bits = constant->evaluate({}))
      return formatFloat(type, uint64_t(*bits) << (64 - type.bits) >> (64 - type.bits));
  size_t question = formula.npos;
  int brackets = 0, choices = 0;
  for (size_t i = 0; i < formula.size(); ++i) {
    brackets += (formula[i] == '(') - (formula[i] == ')');
    if (brackets == 0 && formula[i] == '?' && choices++ == 0)
      question = i;
    if (brackets == 0 && formula[i] == ':' && --choices == 0)
      return std::string(formula.substr(0, question)) + "? " +
             spellFloat(type, formula.substr(question + 1, i - question - 1)) + " : " +
             spellFloat(type, formula.substr(i + 1));
  }
  formula = formula.substr(formula.find_first_not_of(' '));
  formula = formula.substr(0, formula.find_last_not_of(' ') + 1);
  // Brackets round a part of an integer's formula, as in `(a) | (b)`, are not the whole's.
  std::string_view inner = formula.substr(1, formula.size() - 2);
  if (formula.starts_with('(') && formula.ends_with(')') && inner.find('(') <= inner.find(')'))
    return "(" + spellFloat(type, inner) + ")";
  return std::string(formula);
}

static std::string spellScalar(const std::string &typeName, const Formula &formula) {
  const DataType *type = findArgumentType(typeName);
  return !type || type->isInteger() ? formula.text() : spellFloat(*type, formula.text());
}

static std::string spellRange(const ProgramEntry &program, const BufferRange &range) {
  std::string name = program.bufferName(range.buffer);
  if (range.offset.text() == "0" && !range.size)
    return name;
  return name + "[at " + range.offset.text() +
         (range.size ? ", " + range.size->text() + " bytes]" : "]");
}

static void describeLaunch(std::ostream &out, const ProgramEntry &program,
                           const ProgramLaunch &launch, const KernelEntry &kernel) {
  std::vector<std::string> workload, arguments;
  for (size_t i = 0; i < launch.workload.size(); ++i)
    workload.push_back(spellScalar(kernel.workload[i].type, launch.workload[i]));
  for (size_t i = 0; i < launch.args.size(); ++i) {
    const auto *range = std::get_if<BufferRange>(&launch.args[i]);
    arguments.push_back(range
                            ? spellRange(program, *range)
                            : spellScalar(kernel.args[i].type, std::get<Formula>(launch.args[i])));
  }
  out << launch.kernel;
  if (!workload.empty())
    out << '[' << joinText(workload) << ']';
  out << '(' << joinText(arguments) << ')';
  if (!launch.workgroups.empty())
    out << " on workgroups " << joinText(launch.workgroups, ", ", &Formula::text);
  if (launch.condition)
    out << " if " << launch.condition->text();
  out << '\n';
}

static void describeProgram(std::ostream &out, const Manifest &manifest,
                            const ProgramEntry &program) {
  describeSignature(out, "program", program);
  for (const ProgramParameter &parameter : program.parameters) {
    out << "  parameter " << parameter.name << ": " << parameter.size << " bytes at "
        << parameter.offset << " in " << program.bufferName(parameter.buffer)
        << (parameter.elementType.empty() ? "" : ", as ");
    if (parameter.shape)
      for (int64_t extent : *parameter.shape)
        out << extent << 'x';
    out << parameter.elementType << '\n';
  }
  for (const Temporary &temporary : program.temporaries)
    out << "  temporary " << temporary.name << ": " << temporary.size.text() << " bytes\n";
  std::map<std::string_view, const KernelEntry *> kernels = kernelsFor(manifest, program);
  for (size_t number = 0; number < program.launches.size(); ++number) {
    const ProgramLaunch &launch = program.launches[number];
    describeLaunch(out << "  launch " << number << ": ", program, launch,
                   *kernels.at(launch.kernel));
  }
}

Status describeFile(const std::string &path, std::ostream &out) {
  Result<std::string> file = readWholeFile(path);
  HRX_TRY(file);
  Result<std::vector<CodeObject>> objects = readCodeObjects(*file);
  if (!objects)
    return Failure{path + ": " + objects.failure().message};
  for (const CodeObject &object : *objects) {
    for (const KernelEntry &kernel : object.manifest.kernels)
      describeKernel(out, kernel);
    for (const ProgramEntry &program : object.manifest.programs)
      describeProgram(out, object.manifest, program);
  }
  return {};
}

} // namespace hrx::run
