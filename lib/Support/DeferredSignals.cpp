#include "DeferredSignals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <mutex>

namespace hrx {

static std::mutex mutex;
static int holders = 0;
static std::atomic<int> pending = 0;

static void note(int number) { pending = number; }

/// A signal that the program ignores or handles itself stays as it is.
static void replaceHandlers(void (*from)(int), void (*to)(int)) {
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (struct sigaction old; sigaction(number, nullptr, &old) == 0 && old.sa_handler == from)
      std::signal(number, to);
}

DeferredSignals::DeferredSignals() {
  if (std::lock_guard lock(mutex); holders++ == 0)
    replaceHandlers(SIG_DFL, note);
}

DeferredSignals::~DeferredSignals() {
  std::lock_guard lock(mutex);
  if (--holders != 0)
    return;
  replaceHandlers(note, SIG_DFL);
  if (int number = pending.exchange(0))
    std::raise(number);
}

bool DeferredSignals::arePending() { return pending != 0; }

} // namespace hrx
