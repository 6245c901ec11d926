// A kernel's names are its stem and one last word that no other kind of name ends in, so distinct
// stems are enough to keep all names apart.
#include "hrx/Driver/Header.h"

#include "CText.h"

#include "hrx/Artifact/ArgumentType.h"
#include "hrx/Artifact/Join.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace hrx {

using llvm::formatv;
using llvm::StringRef;
using Texts = std::vector<std::string>;

namespace {
/// The entries that have one name and one signature.
struct Kernel {
  std::vector<const KernelEntry *> entries;
  std::string stem;

  const KernelEntry &first() const { return *entries.front(); }
};
} // namespace

static const ArgumentType &typeOf(const auto &argument) { return *findArgumentType(argument.type); }

static bool isNarrowFloat(const KernelArgument &argument) {
  return typeOf(argument).kind == ArgumentType::Float && typeOf(argument).bits < 32;
}

static std::string signatureOf(const KernelEntry &entry) {
  std::string text = cString(entry.name);
  for (const KernelArgument &argument : entry.args)
    text += formatv(" {0}:{1}:{2}", argument.name, argument.type, argument.size);
  for (const WorkloadArgument &argument : entry.workload)
    text += formatv(" {0}:{1}", argument.name, argument.type);
  return text;
}

/// The target and the bindings that all the entries have, as words of a name.
static Texts sharedTraits(llvm::ArrayRef<const KernelEntry *> entries) {
  auto traitsOf = [](const KernelEntry *entry) {
    Texts traits{entry->target};
    for (const auto &[key, value] : entry->variant)
      traits.push_back(formatv("{0}_{1}", key, value));
    return traits;
  };
  Texts shared = traitsOf(entries.front());
  for (const KernelEntry *entry : entries)
    llvm::erase_if(shared, [own = traitsOf(entry)](const std::string &trait) {
      return !llvm::is_contained(own, trait);
    });
  return shared;
}

static std::vector<Kernel> groupEntries(const Manifest &manifest, const std::string &prefix) {
  llvm::MapVector<std::string, Kernel, llvm::StringMap<unsigned>> bySignature;
  llvm::StringMap<std::vector<const KernelEntry *>> byName;
  for (const KernelEntry &entry : manifest.kernels) {
    bySignature[signatureOf(entry)].entries.push_back(&entry);
    byName[entry.name].push_back(&entry);
  }
  std::vector<Kernel> kernels;
  Texts stems;
  for (const Kernel &kernel : llvm::make_second_range(bySignature)) {
    std::string stem = prefix + "_" + kernel.first().name;
    Texts ofName = sharedTraits(byName[kernel.first().name]);
    for (const std::string &trait : sharedTraits(kernel.entries))
      if (!llvm::is_contained(ofName, trait))
        stem += "_" + trait;
    kernels.push_back(kernel);
    stems.push_back(stem);
  }
  stems = distinctNames(stems, cWord);
  for (auto [kernel, stem] : llvm::zip(kernels, stems))
    kernel.stem = stem;
  return kernels;
}

static Texts fieldNames(const KernelEntry &entry) {
  Texts names;
  for (const KernelArgument &argument : entry.args)
    names.push_back(argument.name + (isNarrowFloat(argument) ? "_bits" : ""));
  return distinctNames(names, cIdentifier);
}

/// The last `_` keeps a parameter apart from the function's own variables.
static Texts parameterNames(Texts names) {
  names = distinctNames(names, cIdentifier);
  for (std::string &name : names)
    name += '_';
  return names;
}

static StringRef fieldType(const Kernel &kernel, size_t position) {
  const KernelArgument &argument = kernel.first().args[position];
  auto mayWrite = [&](const KernelEntry *entry) {
    return entry->args[position].access > Access::Read;
  };
  if (typeOf(argument).kind == ArgumentType::Buffer)
    return llvm::any_of(kernel.entries, mayWrite) ? "void *" : "const void *";
  if (typeOf(argument).isInteger())
    return argument.size == 8 ? "int64_t " : "int32_t ";
  return isNarrowFloat(argument) ? "uint32_t " : argument.size == 8 ? "double " : "float ";
}

/// An integer as formulas see it: sign-extended from its type, and an `i1` as 0 or 1.
static std::string asSeenByFormulas(const ArgumentType &type, const std::string &value) {
  if (type.kind != ArgumentType::Signless || type.bits == 64)
    return value;
  return type.bits == 1 ? "(" + value + " & 1)" : formatv("(int{0}_t){1}", type.bits, value).str();
}

namespace {
class HeaderWriter {
public:
  explicit HeaderWriter(std::string prefix) : prefix(std::move(prefix)) {}

  std::string write(const Manifest &manifest, std::string_view code) {
    std::vector<Kernel> kernels = groupEntries(manifest, prefix);
    for (const Kernel &kernel : kernels) {
      line("\n#define {0}_name {1}\n", kernel.stem, cString(kernel.first().name));
      writeArguments(kernel);
      writeEntries(kernel);
    }
    if (!code.empty())
      writeCode(code);
    line("\n#if !defined(HRX_HEADER_WITHOUT_RUNTIME) && __has_include(<hrx/hrx.h>)");
    line("#include <hrx/hrx.h>");
    writeIntegerType();
    if (!code.empty())
      line("\nstatic inline hrx_error *{0}_load(hrx_device *device, hrx_module **loaded) {{\n"
           "  return hrx_module_load(device, {0}_code, sizeof {0}_code, loaded);\n}",
           prefix);
    for (const Kernel &kernel : kernels)
      writeLaunchers(kernel);
    line("#endif");

    return formatv("// Generated by hrxc. Do not edit.\n"
                   "#ifndef HRX_HEADER_{0}_H\n#define HRX_HEADER_{0}_H\n\n"
                   "#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
                   "// NOLINTBEGIN\n{1}{2}// NOLINTEND\n\n#endif\n",
                   prefix, joinText(operators, ""), body);
  }

private:
  void line(const char *format, const auto &...values) {
    body += formatv(format, values...).str() + '\n';
  }

  void writeArguments(const Kernel &kernel) {
    const KernelEntry &entry = kernel.first();
    Texts fields = fieldNames(entry);
    line("typedef struct {0}_args {{", kernel.stem);
    for (auto [position, argument] : llvm::enumerate(entry.args))
      line("  {0}{1}; // {2}", fieldType(kernel, position), fields[position], argument.type);
    if (fields.empty())
      line("  char unused;");
    line("} {0}_args;", kernel.stem);
    for (auto [field, argument] : llvm::zip(fields, entry.args))
      line("static_assert(offsetof({0}_args, {1}) == {2}, \"the kernel's ABI\");", kernel.stem,
           field, argument.offset);
    if (!fields.empty())
      line("static_assert(sizeof({0}_args) >= {1}, \"the kernel's ABI\");", kernel.stem,
           entry.kernargSize);
  }

  /// Statements that return 0 unless the values meet their limits and conditions.
  std::string checks(const auto &arguments, const Texts &values,
                     llvm::ArrayRef<Formula> conditions) {
    std::string text;
    auto refuseIf = [&](const std::string &test) {
      text += "  if (" + test + ")\n    return 0;\n";
    };
    for (auto [argument, value] : llvm::zip(arguments, values)) {
      if (!typeOf(argument).isInteger())
        continue;
      ValueLimits limits = argument.limits;
      if (typeOf(argument).kind == ArgumentType::Offset)
        limits.min = std::max<int64_t>(limits.min.value_or(0), 0);
      if (limits.min)
        refuseIf(value + " < " + cInteger(*limits.min));
      if (limits.max)
        refuseIf(value + " > " + cInteger(*limits.max));
      if (limits.multipleOf != 1)
        refuseIf(value + " % " + cInteger(limits.multipleOf) + " != 0");
    }
    for (const Formula &condition : conditions)
      refuseIf(translate(condition, values) + " == 0");
    return text;
  }

  std::string translate(const Formula &formula, const Texts &values) {
    return formula.toC(values, prefix + "_op_", operators);
  }

  /// Declares `v`, the integer arguments as formulas see them, and gives the names of its elements.
  static Texts declareValues(const auto &arguments, const Texts &given, std::string &text) {
    Texts values, initialisers;
    for (auto [argument, value] : llvm::zip(arguments, given)) {
      values.push_back(formatv("v[{0}]", values.size()));
      initialisers.push_back(
          typeOf(argument).isInteger() ? asSeenByFormulas(typeOf(argument), value) : "0");
    }
    if (!values.empty())
      text += "  const int64_t v[] = {" + joinText(initialisers) + "};\n  (void)v;\n";
    return values;
  }

  static Texts workloadParameters(const KernelEntry &entry) {
    Texts names;
    for (const WorkloadArgument &argument : entry.workload)
      names.push_back(argument.name);
    return parameterNames(names);
  }

  static std::string gridParameters(const KernelEntry &entry) {
    std::string text;
    Texts names = workloadParameters(entry);
    for (auto [argument, name] : llvm::zip(entry.workload, names))
      text += (typeOf(argument).isInteger() ? "int64_t " : "double ") + name + ", ";
    return text + "uint32_t workgroups[3]";
  }

  std::string gridBody(const KernelEntry &entry) {
    std::string text = "  int ok = 1;\n  int64_t count;\n";
    Texts names = workloadParameters(entry);
    Texts values = declareValues(entry.workload, names, text);
    for (auto [argument, name] : llvm::zip(entry.workload, names)) {
      const ArgumentType &type = typeOf(argument);
      if (!type.isInteger())
        text += formatv("  (void){0};\n", name);
      else if (type.bits < 64)
        text += formatv("  if ({0} < {1} || {0} > {2})\n    return 0;\n", name,
                        type.bits == 1 ? 0 : llvm::minIntN(type.bits), llvm::maxUIntN(type.bits));
    }
    text += checks(entry.workload, values, entry.workloadConditions);
    // A dispatch packet counts work-items in 32 bits.
    for (auto [axis, formula] : llvm::enumerate(entry.workgroups))
      text += formatv("  count = {0}; // {1}\n"
                      "  if (count < 0 || count > {2})\n    return 0;\n"
                      "  workgroups[{3}] = (uint32_t)count;\n",
                      translate(formula, values), formula.text(),
                      UINT32_MAX / entry.workgroupSize[axis], axis);
    return text + "  return ok;\n";
  }

  std::string acceptsBody(const KernelEntry &entry) {
    std::string text = "  int ok = 1;\n  (void)args;\n";
    Texts fields = fieldNames(entry);
    for (std::string &field : fields)
      field.insert(0, "args->");
    Texts values = declareValues(entry.args, fields, text);
    return text + checks(entry.args, values, entry.argConditions) + "  return ok;\n";
  }

  /// Defines each distinct body once, and gives the function of each. The plain name exists only if
  /// it is right for all.
  Texts defineFunctions(const std::string &name, StringRef parameters, const Texts &bodies) {
    bool allAgree = llvm::all_equal(bodies);
    llvm::StringMap<std::string> defined;
    Texts names;
    for (const std::string &text : bodies) {
      auto [function, isNew] =
          defined.try_emplace(text, allAgree ? name : name + std::to_string(defined.size()));
      if (isNew)
        line("\nstatic inline int {0}({1}) {{\n{2}}", function->second, parameters, text);
      names.push_back(function->second);
    }
    return names;
  }

  void writeEntries(const Kernel &kernel) {
    Texts grids, accepts;
    for (const KernelEntry *entry : kernel.entries) {
      grids.push_back(gridBody(*entry));
      accepts.push_back(acceptsBody(*entry));
    }
    std::string parameters = gridParameters(kernel.first());
    grids = defineFunctions(kernel.stem + "_grid", parameters, grids);
    accepts =
        defineFunctions(kernel.stem + "_accepts", "const " + kernel.stem + "_args *args", accepts);
    line("\ntypedef struct {0}_entry {{\n"
         "  const char *symbol, *target, *variant;\n"
         "  uint32_t workgroup_size[3], subgroup_size, kernarg_size, lds_bytes, scratch_bytes;\n"
         "  int (*grid)({1});\n"
         "  int (*accepts)(const {0}_args *args);\n"
         "} {0}_entry;\n"
         "#define {0}_entry_count {2}\n"
         "static const {0}_entry {0}_entries[] = {{",
         kernel.stem, parameters, kernel.entries.size());
    for (auto [entry, grid, accept] : llvm::zip(kernel.entries, grids, accepts)) {
      std::string variant = joinText(entry->variant, ",",
                                     [](const auto &key) { return key.first + "=" + key.second; });
      auto [x, y, z] = entry->workgroupSize;
      line("  {{{0}, {1}, {2}, {{{3}, {4}, {5}}, {6}, {7}, {8}, {9}, {10}, {11}},",
           cString(entry->symbol), cString(entry->target), cString(variant), x, y, z,
           entry->subgroupSize, entry->kernargSize, entry->resources.ldsBytes,
           entry->resources.scratchBytes, grid, accept);
    }
    line("};");
  }

  void writeCode(std::string_view code) {
    constexpr size_t bytesPerLine = 24;
    line("\n__attribute__((aligned(16))) static const unsigned char {0}_code[] = {{", prefix);
    for (auto [position, byte] : llvm::enumerate(code))
      body += std::to_string(uint8_t(byte)) + ((position + 1) % bytesPerLine ? "," : ",\n");
    line("};");
  }

  void writeIntegerType() {
    line(R"(
#ifdef __cplusplus
// Takes any integer, and no floating-point number.
extern "C++" {{
struct {0}_integer {{
  template <typename T, typename = decltype(T() % 1)>
  {0}_integer(T given) : value(static_cast<int64_t>(given)) {{}
  operator int64_t() const {{ return value; }
  int64_t value;
};
}
#else
typedef int64_t {0}_integer;
#endif)",
         prefix);
  }

  void writeLaunchers(const Kernel &kernel) {
    const KernelEntry &entry = kernel.first();
    // The arguments, then the workload that no argument stands for.
    Texts names;
    std::vector<const ArgumentType *> types;
    auto addParameter = [&](const auto &argument) {
      names.push_back(argument.name);
      types.push_back(&typeOf(argument));
      return names.size() - 1;
    };
    llvm::for_each(entry.args, addParameter);
    std::vector<size_t> workload;
    for (const WorkloadArgument &argument : entry.workload) {
      auto twin = llvm::find_if(entry.args, [&](const KernelArgument &other) {
        return other.name == argument.name && typeOf(other).kind != ArgumentType::Buffer;
      });
      workload.push_back(twin == entry.args.end() ? addParameter(argument)
                                                  : twin - entry.args.begin());
    }

    names = parameterNames(names);
    std::string parameters;
    Texts values;
    for (auto [name, type] : llvm::zip(names, types)) {
      bool isBuffer = type->kind == ArgumentType::Buffer;
      parameters += formatv(", {0} {1}",
                            isBuffer            ? "hrx_slice"
                            : type->isInteger() ? prefix + "_integer"
                                                : "double",
                            name);
      values.push_back(formatv("hrx_{0}_value({1})",
                               isBuffer            ? "slice"
                               : type->isInteger() ? "integer"
                                                   : "float",
                               name));
    }
    std::string arrays, passed;
    auto pass = [&](StringRef array, const auto &positions) {
      if (!positions.empty())
        arrays += formatv("  const hrx_value {0}[] = {{{1}};\n", array,
                          joinText(positions, ", ", [&](size_t i) { return values[i]; }));
      passed += formatv(", {0}, {1}", positions.empty() ? "NULL" : array, positions.size());
    };
    pass("args", llvm::seq(entry.args.size()));
    pass("workload", workload);

    line(R"(
static inline hrx_error *{0}_find(hrx_module *loaded, const hrx_binding *key, size_t key_count, hrx_kernel **kernel) {{
  return hrx_kernel_find(loaded, {0}_name, key, key_count, kernel);
}

__attribute__((warn_unused_result))
static inline hrx_error *{0}_launch(hrx_kernel *kernel{1}) {{
{2}  return hrx_dispatch(kernel{3});
}

__attribute__((warn_unused_result))
static inline hrx_error *{0}_record(hrx_graph *graph, hrx_kernel *kernel{1}) {{
{2}  return hrx_graph_dispatch(graph, kernel{3});
})",
         kernel.stem, parameters, arrays, passed);
  }

  std::string prefix;
  /// The definitions of the functions that formulas call.
  std::set<std::string> operators;
  std::string body;
};
} // namespace

std::string writeHeader(const Manifest &manifest, std::string_view prefix, std::string_view code) {
  std::string word = cWord(prefix);
  bool startsWell = !word.empty() && llvm::isAlpha(word.front());
  return HeaderWriter(startsWell ? word : cIdentifier(word)).write(manifest, code);
}

} // namespace hrx
