// Which buffers each address may lie in, and so what a kernel does to each of them.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

/// A set of these is what happens to a buffer.
enum BufferUse : unsigned { Reads = 1, Writes = 2, Atomically = 4 };

/// The address operand of an op that accesses memory; null for any other op.
OpOperand *accessedAddress(Operation *op);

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
  bool flow(Value from, Value to);
  bool propagate(Operation *op);

  DenseMap<Value, Origin> origins;
  DenseMap<Value, unsigned> uses;
  bool writesArguments = false;
  bool writesUnmarked = false;
  /// The kernel may be waiting for what another agent writes.
  bool synchronizes = false;
};

} // namespace hrx
