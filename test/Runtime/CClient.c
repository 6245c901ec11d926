/* The C API, from C99. */
#include <hrx/hrx.h>

#include <stdio.h>
#include <stdlib.h>

static void check(hrx_error *error) {
  if (error) {
    printf("error %d: %s\n", (int)hrx_error_get_code(error), hrx_error_get_message(error));
    exit(1);
  }
}

int main(int argc, char **argv) {
  hrx_device_options options = {.struct_size = sizeof options,
                                .hsa_library = hrx_simulator_library()};
  hrx_device *device;
  hrx_module *module;
  hrx_kernel *mix;
  hrx_buffer *from, *to;
  int32_t words[3] = {10, 20, 30};
  const int32_t one = 1;

  check(hrx_device_open(&options, &device));
  check(hrx_module_load_file(device, argv[argc - 1], &module));
  check(hrx_kernel_find(module, "mix", NULL, 0, &mix));
  check(hrx_buffer_create(device, HRX_MEMORY_DEVICE, sizeof words, &from));
  check(hrx_buffer_create(device, HRX_MEMORY_HOST, sizeof words, &to));
  check(hrx_write(hrx_buffer_whole(from), words));
  check(hrx_fill(hrx_buffer_whole(to), &one, sizeof one));

  hrx_value args[] = {hrx_integer_value(3), hrx_integer_value(0),
                      hrx_slice_value(hrx_buffer_whole(from)),
                      hrx_slice_value(hrx_buffer_whole(to))};
  check(hrx_dispatch(mix, args, 4, NULL, 0));
  check(hrx_read(words, hrx_buffer_whole(to)));
  printf("%d %d %d\n", words[0], words[1], words[2]);

  hrx_device_release(device);
  hrx_module_release(module);
  hrx_kernel_release(mix);
  hrx_buffer_release(from);
  hrx_buffer_release(to);
  return 0;
}
