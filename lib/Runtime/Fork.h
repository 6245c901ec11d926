// A vendor's library does not survive `fork`.
#pragma once

#include <pthread.h>

namespace hrx::runtime {

/// Set in the child of a process that has started such a library. The child has neither the
/// library's threads nor its mappings of the GPU, so it must leave every handle alone.
inline bool isForkedChild = false;

/// Call this when a library has started.
inline void watchForFork() {
  pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });
}

} // namespace hrx::runtime
