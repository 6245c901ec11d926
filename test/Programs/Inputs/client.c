/* Runs a program through the generated header. It is C and C++ alike. */
#include "p.h"

#include <stdio.h>
#include <stdlib.h>

static void check(hrx_error *error) {
  if (error) {
    puts(hrx_error_get_message(error));
    exit(1);
  }
}

int main(void) {
  hrx_device_options options = {sizeof options, hrx_simulator_library(), 0, 0, 0};
  hrx_device *device;
  hrx_module *loaded;
  hrx_program *program;
  hrx_graph *graph;
  hrx_buffer *buffer;
  int32_t words[] = {1, 2, 3};
  check(hrx_device_open(&options, &device));
  check(p_load(device, &loaded));
  check(p_branches_find(loaded, NULL, 0, &program));
  check(hrx_graph_create(device, &graph));
  check(hrx_buffer_create(device, HRX_MEMORY_DEVICE, sizeof words, &buffer));
  hrx_slice all = hrx_buffer_whole(buffer);
  check(p_branches_record(graph, program, 3, all, all));
  hrx_program_release(program);
  hrx_module_release(loaded);

  check(hrx_write(all, words));
  check(hrx_graph_replay(graph));
  check(hrx_graph_replay(graph));
  check(hrx_read(words, all));
  printf("%s: %d %d %d\n", p_branches_name, words[0], words[1], words[2]);
  hrx_graph_release(graph);
  hrx_buffer_release(buffer);
  hrx_device_release(device);
  return 0;
}
