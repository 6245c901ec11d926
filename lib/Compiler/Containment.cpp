#include "hrx/Compiler/Containment.h"

#include "hrx/Dialect/Diagnostics.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/PrettyStackTrace.h"

namespace hrx {

using llvm::CrashRecoveryContext;
using Handlers = CrashContainment::Handlers;

/// Why this thread's work was abandoned. Empty after a signal.
static thread_local std::optional<Message> reasonForAbandoning;

[[noreturn]] static void abandon(Message reason) {
  CrashRecoveryContext *context = CrashRecoveryContext::GetCurrent();
  // Only a tool gets here, by using LLVM outside `compile`.
  if (!context) {
    llvm::errs() << formatMessages({&reason, 1});
    std::_Exit(EXIT_FAILURE);
  }
  reasonForAbandoning = std::move(reason);
  context->HandleExit(EXIT_FAILURE);
}

/// The text is short enough to need no memory.
static Message outOfMemory() { return {.text = "out of memory"}; }

/// Installs `handlers`, unless it is null, and returns those that were there.
static Handlers exchangeHandlers(const Handlers *handlers) {
  Handlers earlier{};
  for (auto [i, signal] : llvm::enumerate(CrashContainment::signals))
    sigaction(signal, handlers ? &(*handlers)[i] : nullptr, &earlier[i]);
  return earlier;
}

/// Turns LLVM's recovery on for good, and returns the signal handlers that go with it. LLVM
/// installs those at once, but the signals are the host's, so its own handlers are put back. The
/// other two hooks belong to the copy of LLVM that is linked into the compiler.
static const Handlers &enableRecovery() {
  static const Handlers recovering = [] {
    llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
      abandon({.id = "BackEndFailure",
               .text = llvm::formatv(diagnosticFormat(Diag::BackEndFailure), reason)});
    });
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { abandon(outOfMemory()); });
    Handlers ofHost = exchangeHandlers(nullptr);
    CrashRecoveryContext::Enable();
    return exchangeHandlers(&ofHost);
  }();
  return recovering;
}

std::optional<Message> runContained(const std::function<void()> &work) {
  enableRecovery();
  reasonForAbandoning.reset();
  const void *stackTraceState = llvm::SavePrettyStackState();
  std::optional<Message> failure;
  bool hasReturned = CrashRecoveryContext().RunSafely([&] {
    try {
      work();
    } catch (const std::bad_alloc &) {
      failure = outOfMemory();
    } catch (const std::exception &error) {
      failure = Message{.text = error.what()};
    }
  });
  // LLVM keeps a list of entries that live in its stack frames, which may now be gone.
  llvm::RestorePrettyStackState(stackTraceState);
  if (hasReturned)
    return failure;
  return std::exchange(reasonForAbandoning, {}).value_or(Message{.text = "the compiler crashed"});
}

CrashContainment::CrashContainment() : replaced(exchangeHandlers(&enableRecovery())) {}

CrashContainment::~CrashContainment() { exchangeHandlers(&replaced); }

} // namespace hrx
