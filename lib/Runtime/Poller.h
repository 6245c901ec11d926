// How the host waits for a GPU without an interrupt.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

namespace hrx::runtime {

using Clock = std::chrono::steady_clock;

/// One wait of the host. It spins at first, then sleeps for a small share of the time so far.
class Poller {
public:
  /// `spin` polls the work for at most the time that it is given, and returns whether it finished.
  /// A pause is always short, because work never finishes after a fault and the caller must check.
  void pause(auto spin, Clock::time_point deadline = Clock::time_point::max()) {
    if (spin(start ? Time(0) : clip(spinTime, deadline)))
      return;
    if (start)
      std::this_thread::sleep_for(
          clip(std::min((Clock::now() - *start) / sleepsInTimeSoFar, longestSleep), deadline));
    else
      start = Clock::now();
  }

private:
  using Time = std::chrono::nanoseconds;
  static constexpr Time spinTime = std::chrono::microseconds(200);
  static constexpr Time longestSleep = std::chrono::milliseconds(1);
  static constexpr int sleepsInTimeSoFar = 32;

  static Time clip(Time time, Clock::time_point deadline) {
    return deadline == Clock::time_point::max()
               ? time
               : std::clamp(deadline - Clock::now(), Time(0), time);
  }

  /// When the first spin ended with the work still unfinished.
  std::optional<Clock::time_point> start;
};

} // namespace hrx::runtime
