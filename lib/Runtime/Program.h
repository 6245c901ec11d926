// Turns a caller's arguments into the dispatches of a program, as the manifest prescribes.
#pragma once

#include "Device.h"

namespace hrx::runtime {

class Program {
public:
  /// `entry` is one of the module's.
  Program(std::shared_ptr<const Module> module, const ProgramEntry &entry);

  /// Returns the dispatches in levels. Those of one level do not wait for each other, and they own
  /// their temporary buffers. `offsets` places the parameters, if it is not empty.
  std::vector<std::vector<Dispatch>> prepare(Device &device, std::span<const hrx_value> args,
                                             std::span<const uint64_t> offsets) const;

  std::vector<hrx_parameter> parameters;

private:
  class Recording;

  struct Launched {
    const KernelEntry &entry;
    Kernel kernel;
  };

  std::string labelOf(size_t argument) const;

  std::shared_ptr<const Module> module;
  const ProgramEntry &entry;
  std::string title;
  /// There is one for each argument, and it is empty for a buffer.
  std::vector<std::optional<ScalarParameter>> scalars;
  std::map<std::string_view, Launched> kernels;
};

} // namespace hrx::runtime
