// What one op does to memory, read from the effects that it declares.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx {

/// A set of these is what happens to a buffer.
enum BufferUse : unsigned { Reads = 1, Writes = 2, Atomically = 4 };

/// What an op does at one of its addresses.
struct MemoryAccess {
  OpOperand *operand;
  /// A set of `BufferUse`s.
  unsigned uses;

  Operation *op() const { return operand->getOwner(); }
  Value address() const { return operand->get(); }
  /// Nothing if the op may touch any byte of the buffer.
  std::optional<loom::Footprint> footprint() const;
};

inline bool isAddress(Value value) { return isa<loom::BufferType>(value.getType()); }

/// An op reads and writes each address that it says nothing about, unless it is free of effects or
/// is a branch or loop that hands the address on.
SmallVector<MemoryAccess, 2> accessesOf(Operation *op);

/// Whether the op declares that it may wait for what another agent writes.
bool synchronizes(Operation *op);

} // namespace hrx
