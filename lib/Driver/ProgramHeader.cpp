// The generated header's functions for programs.
#include "HeaderNames.h"

#include "hrx/Support/Join.h"

namespace hrx {

static std::string signatureOf(const ProgramEntry &entry) {
  std::string text = cString(entry.name);
  for (const ProgramArgument &argument : entry.args)
    text += llvm::formatv(" {0}:{1}", argument.name, argument.type);
  return text;
}

std::string writeProgramFunctions(const std::vector<ProgramEntry> &programs,
                                  const std::string &prefix,
                                  llvm::ArrayRef<std::string> kernelStems) {
  std::string text;
  for (const auto &program : groupEntries(programs, prefix, signatureOf, kernelStems)) {
    Texts names;
    std::vector<const DataType *> types;
    for (const ProgramArgument &argument : program.first().args) {
      names.push_back(argument.name);
      types.push_back(&typeOf(argument));
    }
    auto [parameters, values] = forwardValues(names, types, prefix);
    text += llvm::formatv(
        R"(
#define {0}_name {1}

static inline hrx_error *{0}_find(hrx_module *loaded, const hrx_binding *key, size_t key_count, hrx_program **program) {{
  return hrx_program_find(loaded, {0}_name, key, key_count, program);
}

__attribute__((warn_unused_result))
static inline hrx_error *{0}_record(hrx_graph *graph, hrx_program *program{2}) {{
{3}  return hrx_graph_record(graph, program, {4}, {5}, NULL, 0);
}
)",
        program.stem, cString(program.first().name), parameters,
        values.empty() ? "" : "  const hrx_value args[] = {" + joinText(values) + "};\n",
        values.empty() ? "NULL" : "args", values.size());
  }
  return text;
}

} // namespace hrx
