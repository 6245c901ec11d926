#pragma once

#include "Gpu.h"

namespace hrx::runtime {
class Device;
} // namespace hrx::runtime

struct hrx_buffer {
  std::shared_ptr<hrx::runtime::Device> device;
  std::shared_ptr<hrx::runtime::Allocation> allocation;
};

namespace hrx::runtime {

/// Refuses a slice that leaves its buffer or is another GPU's. `label` starts each message.
inline Region regionOf(const hrx_slice &slice, const Gpu &gpu, std::string_view label) {
  if (!slice.buffer)
    refuse(std::string(label) + " has no buffer");
  const std::shared_ptr<Allocation> &allocation = slice.buffer->allocation;
  if (&allocation->gpu != &gpu)
    refuse(std::string(label) + " belongs to another device");
  if (slice.offset > allocation->size || slice.size > allocation->size - slice.offset)
    refuse(std::string(label) + " is " + std::to_string(slice.size) + " bytes at offset " +
           std::to_string(slice.offset) + ", but its buffer has " +
           std::to_string(allocation->size));
  return {allocation, slice.offset, slice.size};
}

} // namespace hrx::runtime
