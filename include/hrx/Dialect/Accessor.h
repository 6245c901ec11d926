// Builds single accesses to memory, for a scalar op of the source or for the lanes of a vector one.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx {

struct Accessor {
  /// Stores `value` or, if there is none, loads a `type`. An i1 takes a byte.
  Value access(Type type, Value value, Value address, Value step = {}) const;

  Emitter &b;
  uint64_t alignment;
  bool isVolatile = false;
  DictionaryAttr cacheHints;
};

/// A compare-and-exchange of one number's bits, whatever its type. Gives what was there.
Value exchange(Emitter &b, Value expected, Value value, Value address, loom::Ordering ordering,
               loom::Scope scope, loom::Ordering failureOrdering, DictionaryAttr cacheHints);

} // namespace hrx
