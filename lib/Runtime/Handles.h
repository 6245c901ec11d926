// What the C API's handles hold. Each shares its device, so they can be released in any order.
#pragma once

#include "Buffer.h"
#include "Device.h"

struct hrx_device {
  std::shared_ptr<hrx::runtime::Device> device;
};

struct hrx_mapping {
  std::shared_ptr<hrx::runtime::Device> device;
  hrx::runtime::Mapping mapping;
};

struct hrx_module {
  std::shared_ptr<hrx::runtime::Device> device;
  std::shared_ptr<const hrx::runtime::Module> module;
};

struct hrx_kernel {
  std::shared_ptr<hrx::runtime::Device> device;
  hrx::runtime::Kernel kernel;
};

struct hrx_graph {
  std::shared_ptr<hrx::runtime::Device> device;
  hrx::runtime::Graph graph;
};
