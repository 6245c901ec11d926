#pragma once

#include <cstddef>

#include <pthread.h>

namespace hrx {

/// While one lives, each new thread asks for a stack that is larger than the address space.
class ThreadsCannotStart {
public:
  ThreadsCannotStart() {
    pthread_getattr_default_np(&usual);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, size_t{1} << 60);
    pthread_setattr_default_np(&huge);
    pthread_attr_destroy(&huge);
  }
  ThreadsCannotStart(const ThreadsCannotStart &) = delete;

  ~ThreadsCannotStart() {
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
  }

private:
  pthread_attr_t usual{};
};

} // namespace hrx
