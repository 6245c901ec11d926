// Which buffers each address may lie in, and so what a kernel does to each of them.
#pragma once

#include "hrx/Analysis/MemoryAccess.h"

namespace hrx {

/// Follows addresses through promises, views, selections, branches and loops. The kernel must
/// be specialised, so that no calls are left.
class BufferAccess {
public:
  explicit BufferAccess(loom::KernelOp kernel);

  struct Origin {
    /// Kernel arguments and allocations.
    SmallVector<Value, 1> roots;
    /// Every way here passes a `buffer.assume.noalias`.
    bool noalias = true;
  };

  const Origin &originOf(Value address) const { return origins.at(address); }
  unsigned usesOf(Value root) const { return uses.lookup(root); }

  /// Whether the memory at `address` stays as it is for as long as the kernel runs.
  bool isInvariant(Value address) const;

private:
  void findRoots(Region &body);
  void followAddresses(Region &body);
  void record(const MemoryAccess &access);

  DenseMap<Value, Origin> origins;
  DenseMap<Value, unsigned> uses;
  bool writesArguments = false;
  bool writesUnmarked = false;
  /// The kernel may be waiting for what another agent writes.
  bool mayWait = false;
};

} // namespace hrx
