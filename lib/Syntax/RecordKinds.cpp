#include "hrx/Syntax/RecordKinds.h"

namespace hrx {

using enum RecordKind;

static constexpr RecordRow rows[] = {
    {"amdgpu.target", Target, "<chip> @t {subgroup_size = 64}", "A chip or a family."},
    {"target.generic", Target, "<chip> @t {subgroup_size = 64}", "A chip or a family."},
    {"target.decl", TargetDeclaration, "@t", "A target that another file may define."},
    {"config.def", Config, "@k = 8 : T", "A key with a default."},
    {"config.decl", Config, "@k : T", "A key that must be bound."},
    {"global.constant", Global, "@c : T = 2", "A constant."},
    {"global.rodata.def", Global, R"-(@d = align(4) bytes("00ff"))-", "Read-only data."},
    {"global.rodata", Global, R"-(@d = align(4) bytes("00ff"))-", "Read-only data."},
    {"global.rodata.decl", Global, "@d", "Declares read-only data."},
    {"func.def", Function, "@f(%a: T) -> (R) { ... }", "A function."},
    {"func.decl", FunctionDeclaration, "@f(%a: T) -> (R)", "Declares a function."},
    {"template.decl", Family, "@family(%a: T) -> (R)", "Declares a family of templates."},
    {"template.def", Template, "<@family> @f(%a: T) -> (R) { ... }", "An implementation."},
    {"func.template", Template, "<family> @f(%a: T) -> (R) { ... }", "An implementation."},
    {"kernel.def", Kernel, "@k(%n: T) { ... } launch(%a: U) { ... }", "A kernel."},
    {"kernel.decl", LaunchDeclaration, "@k(%n: T) launch(%a: U)", "Declares a kernel."},
    {"kernel.entry.decl", LaunchDeclaration, "@k(%a: U)",
     "Declares a kernel without its workload."},
    {"command.def", Program, "@p(%n: T) launch(%b: buffer) { ... }", "A program."},
    {"command.program.def", Program, "@p(%n: T) launch(%b: buffer) { ... }", "A program."},
    {"command.decl", LaunchDeclaration, "@p(%n: T) launch(%b: buffer)", "Declares a program."},
    {"command.program.decl", LaunchDeclaration, "@p(%n: T) launch(%b: buffer)",
     "Declares a program."},
    {"module.import", Import, R"-("name" [@f, ...])-", "No effect."},
    {"check.case", Case, "@c { ... }", "A test."},
    {"check.scenario", Scenario, "@s ...", "A test that is not run."},
    {"check.benchmark", Benchmark, "<@c> @b {n = 8}", "Times a case."},
};

llvm::ArrayRef<RecordRow> recordRows() { return rows; }

RecordKind recordKind(llvm::StringRef name) {
  for (const RecordRow &row : rows)
    if (row.name == name)
      return row.kind;
  return Unknown;
}

} // namespace hrx
