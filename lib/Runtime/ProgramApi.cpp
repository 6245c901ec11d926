// The C API for programs.
#include "Guarded.h"
#include "Handles.h"
#include "Program.h"

using namespace hrx;
using namespace hrx::runtime;

struct hrx_program {
  std::shared_ptr<Device> device;
  Program program;
};

hrx_error *hrx_program_find(hrx_module *module, const char *name, const hrx_binding *key,
                            size_t key_count, hrx_program **program) {
  return created(program, [&] {
    VariantKey variant = variantOf(key, key_count);
    const Manifest &manifest = required(module, "module").module->manifest;
    const ProgramEntry *entry =
        valueOrThrow(selectProgram(manifest, name ? name : "", variant), HRX_ERROR_NOT_FOUND);
    return hrx_program{module->device, Program(module->module, *entry)};
  });
}

void hrx_program_release(hrx_program *program) { release(program); }

size_t hrx_program_get_parameter_count(const hrx_program *program) {
  return program->program.parameters.size();
}

const hrx_parameter *hrx_program_get_parameter(const hrx_program *program, size_t index) {
  const std::vector<hrx_parameter> &parameters = program->program.parameters;
  return index < parameters.size() ? &parameters[index] : nullptr;
}

hrx_error *hrx_graph_record(hrx_graph *graph, hrx_program *program, const hrx_value *args,
                            size_t arg_count, const uint64_t *offsets, size_t offset_count) {
  return guarded([&] {
    if (required(graph, "graph").device != required(program, "program").device)
      refuse("the program belongs to another device than the graph");
    auto levels = program->program.prepare(*graph->device, listOf(args, arg_count, "args"),
                                           listOf(offsets, offset_count, "offsets"));
    graph->device->locked([&] {
      for (std::vector<Dispatch> &level : levels)
        graph->graph.addTogether(std::move(level));
    });
  });
}
