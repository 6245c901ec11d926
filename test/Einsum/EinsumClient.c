/* A C program that uses libhrx-einsum. Alone, it prints a plan; given that compiled, it runs it. */
#include <hrx/hrx_einsum.h>

#include <stdio.h>
#include <stdlib.h>

enum { rows = 2, columns = 20000 };

static void check(hrx_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", hrx_error_get_message(error));
    exit(1);
  }
}

static void print_refusal(hrx_error *error) {
  printf("refused: %s\n", error ? hrx_error_get_message(error) : "nothing");
  hrx_error_release(error);
}

static void run(const hrx_einsum_plan *plan, const char *path) {
  static float matrix[rows][columns];
  float sums[rows];
  hrx_device_options options = {sizeof options};
  hrx_device *device;
  hrx_module *module;
  hrx_buffer *buffer;
  hrx_graph *graph;
  options.hsa_library = hrx_simulator_library();
  check(hrx_device_open(&options, &device));
  check(hrx_module_load_file(device, path, &module));
  check(hrx_buffer_create(device, HRX_MEMORY_DEVICE, sizeof matrix + sizeof sums, &buffer));
  check(hrx_graph_create(device, &graph));

  hrx_slice input = {buffer, 0, sizeof matrix};
  hrx_slice output = {buffer, sizeof matrix, hrx_einsum_plan_get_output_size(plan)};
  hrx_value args[] = {hrx_float_value(0.5), hrx_slice_value(input), hrx_slice_value(output)};
  print_refusal(hrx_einsum_record(graph, plan, module, args, 2));
  args[2].as.slice.offset -= 4;
  print_refusal(hrx_einsum_record(graph, plan, module, args, 3));
  args[2] = hrx_slice_value(output);
  args[1].as.slice.size -= 1;
  print_refusal(hrx_einsum_record(graph, plan, module, args, 3));
  args[1] = hrx_slice_value(input);
  check(hrx_einsum_record(graph, plan, module, args, 3));

  for (int column = 0; column < columns; ++column) {
    matrix[0][column] = -1;
    matrix[1][column] = (float)(column % 4);
  }
  check(hrx_write(input, matrix));
  check(hrx_graph_replay(graph));
  check(hrx_read(sums, output));
  printf("sums: %g %g\n", sums[0], sums[1]);
  hrx_graph_release(graph);
  hrx_buffer_release(buffer);
  hrx_module_release(module);
  hrx_device_release(device);
}

int main(int argc, char **argv) {
  const int64_t extents[] = {rows, columns};
  hrx_einsum_tensor matrix = {HRX_EINSUM_F32, HRX_EINSUM_ABS, 2, extents, NULL};
  hrx_einsum_request request = {sizeof request, "ij->i", &matrix, 1};
  hrx_einsum_plan *plan, *none;
  request.name = "row_norms";
  check(hrx_einsum_plan_create(&request, &plan));
  if (argc == 1) {
    fputs(hrx_einsum_plan_get_source(plan), stdout);
  } else {
    const hrx_einsum_tensor *output = hrx_einsum_plan_get_output(plan);
    printf("output: type %d, rank %d, extent %d\n", output->type, (int)output->rank,
           (int)output->extents[0]);
    request.specification = "ii";
    print_refusal(hrx_einsum_plan_create(&request, &none));
    matrix.unary = (hrx_einsum_unary)12;
    print_refusal(hrx_einsum_plan_create(&request, &none));
    run(plan, argv[1]);
  }
  hrx_einsum_plan_release(plan);
  return 0;
}
