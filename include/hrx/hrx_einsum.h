/* libhrx-einsum: plans a tensor operation as Loom source, and launches what hrxc makes of that
 * source. docs/guides/einsum.md is the guide. The conventions are those of hrx.h. */
#ifndef HRX_EINSUM_H
#define HRX_EINSUM_H

#include "hrx/hrx.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hrx_einsum_plan hrx_einsum_plan;

typedef enum hrx_einsum_type {
  HRX_EINSUM_DEFAULT_TYPE = 0, /* Only for the output and the compute type. */
  HRX_EINSUM_F16 = 1,
  HRX_EINSUM_BF16 = 2,
  HRX_EINSUM_F32 = 3,
  HRX_EINSUM_F64 = 4
} hrx_einsum_type;

typedef enum hrx_einsum_unary {
  HRX_EINSUM_IDENTITY = 0,
  HRX_EINSUM_NEGATE = 1,
  HRX_EINSUM_ABS = 2,
  HRX_EINSUM_SQRT = 3,
  HRX_EINSUM_EXP = 4,
  HRX_EINSUM_LOG = 5,
  HRX_EINSUM_SIN = 6,
  HRX_EINSUM_COS = 7,
  HRX_EINSUM_TANH = 8,
  HRX_EINSUM_RELU = 9,
  HRX_EINSUM_RECIPROCAL = 10,
  HRX_EINSUM_CONJUGATE = 11
} hrx_einsum_unary;

typedef enum hrx_einsum_binary {
  HRX_EINSUM_ADD = 0,
  HRX_EINSUM_MUL = 1,
  HRX_EINSUM_MIN = 2,
  HRX_EINSUM_MAX = 3
} hrx_einsum_binary;

typedef enum hrx_einsum_operation {
  /* alpha * reduction(in0 * in1 * ...) + beta * addend */
  HRX_EINSUM_CONTRACTION = 0,
  /* The same with one input, each of whose labels stands once in the output. */
  HRX_EINSUM_PERMUTATION = 1,
  /* combiners[1](combiners[0](alpha * in0, beta * in1), gamma * in2) */
  HRX_EINSUM_ELEMENTWISE = 2
} hrx_einsum_operation;

enum {
  /* One kernel, in which one work-item computes each element of the output. */
  HRX_EINSUM_NAIVE = 1
};

typedef struct hrx_einsum_tensor {
  hrx_einsum_type type;
  hrx_einsum_unary unary;
  size_t rank;
  const int64_t *extents;
  const int64_t *strides; /* In elements. NULL: dense and row-major. */
} hrx_einsum_tensor;

/* Zero gives each field after input_count its default. Later releases add fields at the end. */
typedef struct hrx_einsum_request {
  size_t struct_size;        /* sizeof(hrx_einsum_request) */
  const char *specification; /* As for numpy.einsum, such as "ij,jk->ik". */
  const hrx_einsum_tensor *inputs;
  size_t input_count;
  const hrx_einsum_tensor *addend;
  const char *addend_labels;     /* Default: the output's last axes. */
  const int64_t *output_strides; /* Default: dense and row-major. */
  size_t output_stride_count;
  const char *name; /* Of the kernel or program. Default "einsum". */
  hrx_einsum_operation operation;
  hrx_einsum_binary reduction;
  hrx_einsum_binary combiners[2];
  hrx_einsum_type output_type; /* Default: the one that all operands have, else the compute type. */
  hrx_einsum_type compute_type; /* Default: f64 if any operand is, else f32. */
  uint64_t flags;
} hrx_einsum_request;

/* Needs no device. The plan keeps no pointer to the request. */
HRX_CHECKED_API hrx_error *hrx_einsum_plan_create(const hrx_einsum_request *request,
                                                  hrx_einsum_plan **plan)
    HRX_SYMBOL(einsum_plan_create);
HRX_API void hrx_einsum_plan_release(hrx_einsum_plan *plan) HRX_SYMBOL(einsum_plan_release);

/* These last as long as the plan. The output always has its strides. */
HRX_API const char *hrx_einsum_plan_get_source(const hrx_einsum_plan *plan)
    HRX_SYMBOL(einsum_plan_get_source);
HRX_API const hrx_einsum_tensor *hrx_einsum_plan_get_output(const hrx_einsum_plan *plan)
    HRX_SYMBOL(einsum_plan_get_output);
/* The bytes from the output's first element to the end of its last. */
HRX_API uint64_t hrx_einsum_plan_get_output_size(const hrx_einsum_plan *plan)
    HRX_SYMBOL(einsum_plan_get_output_size);

/* Adds the plan's work to a graph. `module` is its source, compiled. The arguments are those of
 * alpha, beta and gamma that the operation has, then the inputs, any addend, and the output. A
 * slice that is too small is refused, and so is an output that overlaps another argument. */
HRX_CHECKED_API hrx_error *hrx_einsum_record(hrx_graph *graph, const hrx_einsum_plan *plan,
                                             hrx_module *module, const hrx_value *args,
                                             size_t arg_count) HRX_SYMBOL(einsum_record);

#ifdef __cplusplus
}
#endif

#endif
