#include "hrx/Einsum/Record.h"
#include "hrx/Einsum/Text.h"

#include "hrx/Support/Join.h"
#include "hrx/hrx.hpp"

namespace hrx::einsum {

[[noreturn]] static void refuse(const std::string &message) {
  throw Error(HRX_ERROR_INVALID_ARGUMENT, message);
}

/// Only the bytes that the plan uses count, so several tensors may share a slice's buffer.
static void checkBuffers(const Plan &plan, std::span<const hrx_value> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto &[name, bytes] = plan.buffers[i];
    if (values[i].kind != HRX_VALUE_SLICE)
      refuse(text("{} must be a slice", name));
    if (values[i].as.slice.size < uint64_t(bytes))
      refuse(text("{} takes {} bytes, but its slice has {}", name, bytes, values[i].as.slice.size));
  }
  const hrx_slice &output = values.back().as.slice;
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    const hrx_slice &input = values[i].as.slice;
    uint64_t start = std::max(input.offset, output.offset);
    uint64_t end =
        std::min(input.offset + plan.buffers[i].bytes, output.offset + plan.buffers.back().bytes);
    if (input.buffer == output.buffer && start < end)
      refuse(text("the output aliases {}: both use bytes {} to {} of one buffer",
                  plan.buffers[i].name, start, end - 1));
  }
}

void record(hrx_graph *graph, const Plan &plan, hrx_module *module,
            std::span<const hrx_value> arguments) {
  if (arguments.size() != plan.scalars.size() + plan.buffers.size())
    refuse(text("the plan takes {}, {}, but was given {}", joinText(plan.scalars),
                joinText(plan.buffers, ", ", &BufferArgument::name),
                counted(arguments.size(), "argument")));
  checkBuffers(plan, arguments.subspan(plan.scalars.size()));
  if (plan.isProgram) {
    hrx_program *found = nullptr;
    throwOnError(hrx_program_find(module, plan.name.c_str(), nullptr, 0, &found));
    Program program(found);
    return throwOnError(
        hrx_graph_record(graph, found, arguments.data(), arguments.size(), nullptr, 0));
  }
  hrx_kernel *found = nullptr;
  throwOnError(hrx_kernel_find(module, plan.name.c_str(), nullptr, 0, &found));
  Kernel kernel(found);
  throwOnError(hrx_graph_dispatch(graph, found, arguments.data(), arguments.size(), nullptr, 0));
}

} // namespace hrx::einsum
