// Makes a failure from which LLVM cannot go on end one piece of work, not the process.
#pragma once

#include "hrx/Compiler/Message.h"

#include <array>
#include <csignal>
#include <functional>

namespace hrx {

/// Runs `work` on this thread, and returns an error if it threw or LLVM gave up. In the second case
/// it is abandoned: its destructors do not run, so a lock that it takes must be registered with
/// `llvm::CrashRecoveryContext`. Whatever it was changing must not be used, or even destroyed.
std::optional<Message> runContained(const std::function<void()> &work);

/// While one lives, a crash such as a bad access abandons contained work too. It replaces the
/// process's signal handlers, so only a program should make one. The compiler never does.
class CrashContainment {
public:
  CrashContainment();
  CrashContainment(const CrashContainment &) = delete;
  ~CrashContainment();

  /// Those that `llvm::CrashRecoveryContext` handles.
  static constexpr std::array signals{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
  using Handlers = std::array<struct sigaction, signals.size()>;

private:
  Handlers replaced;
};

} // namespace hrx
