// The C API of hrx_einsum.h.
#include "hrx/Einsum/Record.h"
#include "hrx/Einsum/Text.h"
#include "hrx/Runtime/CreateError.h"
#include "hrx/hrx.hpp"
#include "hrx/hrx_einsum.h"

#include <cstring>

using namespace hrx;
using namespace hrx::einsum;

struct hrx_einsum_plan {
  Plan plan;
  /// Points into `plan`.
  hrx_einsum_tensor output;
};

static void demand(bool condition, const std::string &message) {
  if (!condition)
    throw Error(HRX_ERROR_INVALID_ARGUMENT, message);
}

static hrx_error *guarded(const auto &action) try {
  action();
  return nullptr;
} catch (const Error &error) {
  return hrx_error_create(error.code(), error.what());
} catch (const std::bad_alloc &) {
  return hrx_error_create(HRX_ERROR_OUT_OF_MEMORY, "the host is out of memory");
} catch (const std::exception &error) {
  return hrx_error_create(HRX_ERROR_INVALID_ARGUMENT, error.what());
}

/// A C caller may store any number in an enumeration, which C++ must not load as one.
static uint32_t numberOf(const auto &given, uint32_t last, std::string_view what) {
  uint32_t number = 0;
  std::memcpy(&number, &given, sizeof number);
  demand(number <= last, text("{} is not {}", number, what));
  return number;
}

static Binary readBinary(const hrx_einsum_binary &given) {
  return Binary(numberOf(given, HRX_EINSUM_MAX, "an hrx_einsum_binary"));
}

static std::optional<Type> readType(const hrx_einsum_type &given) {
  uint32_t number = numberOf(given, HRX_EINSUM_F64, "an hrx_einsum_type");
  return number == 0 ? std::nullopt : std::optional(Type(number - HRX_EINSUM_F16));
}

static Operand readTensor(const std::string &name, const hrx_einsum_tensor &tensor) {
  std::optional<Type> type = readType(tensor.type);
  demand(type.has_value(), name + " has no type");
  demand(tensor.extents || tensor.rank == 0, name + " has no extents");
  return {.type = *type,
          .extents = {tensor.extents, tensor.extents + tensor.rank},
          .strides = {tensor.strides, tensor.strides + (tensor.strides ? tensor.rank : 0)},
          .unary = Unary(numberOf(tensor.unary, HRX_EINSUM_CONJUGATE, "an hrx_einsum_unary"))};
}

static Request readRequest(const hrx_einsum_request &given) {
  demand(given.struct_size >= sizeof given, "struct_size must be sizeof(hrx_einsum_request)");
  demand(given.specification && given.inputs, "the request needs a specification and inputs");
  demand(given.flags <= HRX_EINSUM_NAIVE, "the request has an unknown flag");
  Request request{.specification = given.specification,
                  .operation = Operation(
                      numberOf(given.operation, HRX_EINSUM_ELEMENTWISE, "an hrx_einsum_operation")),
                  .reduction = readBinary(given.reduction),
                  .outputType = readType(given.output_type),
                  .compute = readType(given.compute_type),
                  .isNaive = given.flags == HRX_EINSUM_NAIVE};
  for (size_t i = 0; i < given.input_count; ++i)
    request.inputs.push_back(readTensor(inputName(i), given.inputs[i]));
  for (const hrx_einsum_binary &combiner : given.combiners)
    if (request.combiners.size() + 1 < given.input_count)
      request.combiners.push_back(readBinary(combiner));
  if (given.addend)
    request.addend = readTensor(addendName, *given.addend);
  if (given.addend_labels)
    request.addendLabels = given.addend_labels;
  if (given.output_strides)
    request.outputStrides.assign(given.output_strides,
                                 given.output_strides + given.output_stride_count);
  if (given.name)
    request.name = given.name;
  return request;
}

hrx_error *hrx_einsum_plan_create(const hrx_einsum_request *request, hrx_einsum_plan **plan) {
  return guarded([&] {
    demand(request && plan, "the request and the place for its plan must not be NULL");
    *plan = nullptr;
    Result<Plan> made = makePlan(readRequest(*request));
    if (!made)
      throw Error(HRX_ERROR_INVALID_ARGUMENT, made.failure().message);
    *plan = new hrx_einsum_plan{std::move(*made)};
    const Operand &output = (*plan)->plan.output;
    (*plan)->output = {.type = hrx_einsum_type(HRX_EINSUM_F16 + int(output.type)),
                       .rank = output.extents.size(),
                       .extents = output.extents.data(),
                       .strides = output.strides.data()};
  });
}

void hrx_einsum_plan_release(hrx_einsum_plan *plan) { delete plan; }

const char *hrx_einsum_plan_get_source(const hrx_einsum_plan *plan) {
  return plan->plan.source.c_str();
}

const hrx_einsum_tensor *hrx_einsum_plan_get_output(const hrx_einsum_plan *plan) {
  return &plan->output;
}

uint64_t hrx_einsum_plan_get_output_size(const hrx_einsum_plan *plan) {
  return plan->plan.buffers.back().bytes;
}

hrx_error *hrx_einsum_record(hrx_graph *graph, const hrx_einsum_plan *plan, hrx_module *module,
                             const hrx_value *args, size_t arg_count) {
  return guarded([&] {
    demand(plan && args, "the plan and the arguments must not be NULL");
    record(graph, plan->plan, module, {args, arg_count});
  });
}
