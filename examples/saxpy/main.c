// Runs a kernel that is embedded in the executable, through its generated header.
//
//   saxpy [--simulator]
#include "kernels.h"

#include <hrx/hrx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { count = 1000 };

static void check(hrx_error *error) {
  if (!error)
    return;
  fprintf(stderr, "saxpy: %s\n", hrx_error_get_message(error));
  exit(EXIT_FAILURE);
}

static hrx_slice upload(hrx_device *device, const float *values) {
  hrx_buffer *buffer;
  check(hrx_buffer_create(device, HRX_MEMORY_DEVICE, count * sizeof(float), &buffer));
  check(hrx_write(hrx_buffer_whole(buffer), values));
  return hrx_buffer_whole(buffer);
}

int main(int argc, char **argv) {
  hrx_device_options options = {.struct_size = sizeof options};
  if (argc > 1 && strcmp(argv[1], "--simulator") == 0)
    options.hsa_library = hrx_simulator_library();
  hrx_device *device;
  hrx_module *module;
  hrx_kernel *saxpy;
  check(hrx_device_open(&options, &device));
  check(kernels_load(device, &module));
  check(kernels_saxpy_find(module, NULL, 0, &saxpy));

  float values[count];
  for (int i = 0; i < count; ++i)
    values[i] = (float)i;
  hrx_slice x = upload(device, values), y = upload(device, values);
  check(kernels_saxpy_launch(saxpy, count, 2.5, x, y));
  check(hrx_read(values, y));

  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += values[i];
  printf("y[%d] = %g, sum = %.1f\n", count - 1, values[count - 1], sum);

  hrx_buffer_release(x.buffer);
  hrx_buffer_release(y.buffer);
  hrx_kernel_release(saxpy);
  hrx_module_release(module);
  hrx_device_release(device);
  return 0;
}
