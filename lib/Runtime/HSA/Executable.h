// A code object that HSA has loaded, and the packets that launch its kernels.
#pragma once

#include "Queue.h"

namespace hrx::runtime::hsa {

class Executable final : public Module {
public:
  Executable(const Agent &agent, const CodeObject &object);
  ~Executable() override { unload(); }

  std::shared_ptr<const LoadedKernel> findKernel(const KernelEntry &entry) const override;
  /// Null if the code has no such variable.
  const std::byte *findVariable(const std::string &name) const;

private:
  void load();
  void freeze();
  void unload();

  const Agent &agent;
  /// HSA reads these for as long as `reader` lives.
  std::string bytes;
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
};

/// The packet lacks only the barrier bit and the completion signal.
Packet packetOf(const Dispatch &dispatch, std::byte *kernargs);

} // namespace hrx::runtime::hsa
