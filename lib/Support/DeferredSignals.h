#pragma once

namespace hrx {

/// While one of these exists, a signal that asks the process to end is only noted. It takes effect
/// when the last is destroyed. A signal mask would not do, as it covers one thread alone.
class DeferredSignals {
public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals &) = delete;
  ~DeferredSignals();

  static bool arePending();
};

} // namespace hrx
