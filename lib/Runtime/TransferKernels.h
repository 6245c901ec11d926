// Fills and copies as dispatches of the kernels in transfers.loom.
#pragma once

#include "Gpu.h"

namespace hrx::runtime {

class TransferKernels {
public:
  /// A chip that hrxc has no code for can be opened, but its transfers are refused.
  explicit TransferKernels(Gpu &gpu);

  /// `pattern` is what the first 16 bytes of the region get.
  Dispatch fill(const Region &to, std::array<std::byte, 16> pattern) const;
  Dispatch copy(const Copy &copy) const;
  /// The caller orders this against the source's writers, and keeps the source alive.
  Dispatch copyFrom(const std::byte *from, const Region &to) const;

private:
  Dispatch writeTo(const Region &to, const LoadedKernel *kernel, auto arguments) const;

  const Gpu &gpu;
  std::shared_ptr<const LoadedKernel> fillKernel;
  std::shared_ptr<const LoadedKernel> copyKernel;
};

} // namespace hrx::runtime
