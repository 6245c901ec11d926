/* A client of the first release. Usage: client BUNDLE */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>

static void check(hrx_error *error) {
  if (error) {
    printf("error %d: %s\n", (int)hrx_error_get_code(error), hrx_error_get_message(error));
    exit(1);
  }
}

static hrx_slice holding(hrx_device *device, const int32_t *words, size_t count) {
  hrx_buffer *buffer;
  check(hrx_buffer_create(device, HRX_MEMORY_DEVICE, count * sizeof *words, &buffer));
  check(hrx_write(hrx_buffer_whole(buffer), words));
  return hrx_buffer_whole(buffer);
}

static void show(const char *label, hrx_slice slice) {
  int32_t words[3];
  check(hrx_read(words, slice));
  printf("%s: %d %d %d\n", label, words[0], words[1], words[2]);
}

int main(int argc, char **argv) {
  hrx_device_options options = {.struct_size = sizeof options,
                                .hsa_library = hrx_simulator_library()};
  const hrx_binding doubling = {"factor", "2"}, tripling = {"factor", "3"};
  const int32_t words[] = {1, 2, 3}, biases[] = {100, 5000};
  hrx_device *device;
  hrx_module *module;
  hrx_kernel *scale;
  hrx_program *twice;
  hrx_graph *graph;

  check(hrx_device_open(&options, &device));
  check(hrx_module_load_file(device, argv[argc - 1], &module));
  hrx_slice from = holding(device, words, 3), to = holding(device, words, 3);
  hrx_slice bias = holding(device, biases, 2);

  check(kernels_scale_find(module, &doubling, 1, &scale));
  check(kernels_scale_launch(scale, 3, 0, bias, from, to));
  show("kernel", to);

  hrx_error *refusal = kernels_scale_launch(scale, 1001, 0, bias, from, to);
  printf("out of range: error %d\n", refusal ? (int)hrx_error_get_code(refusal) : 0);
  hrx_error_release(refusal);

  check(kernels_twice_find(module, &tripling, 1, &twice));
  check(hrx_graph_create(device, &graph));
  check(kernels_twice_record(graph, twice, 3, bias, from, to));
  check(hrx_graph_replay(graph));
  printf("parameter: %s\n", hrx_program_get_parameter(twice, 0)->name);
  show("program", to);
  check(hrx_module_check(module));

  check(kernels_scale_launch(scale, 1, 2, holding(device, words, 3), from, to));
  check(hrx_module_check(module));
  return 0;
}
