// Errors as values, for the layers that cannot use LLVM's.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

/// Returns the failure of a `Result` or `Status` from the enclosing function.
#define HRX_TRY(...)                                                                               \
  do {                                                                                             \
    if (const auto &outcome = (__VA_ARGS__); !outcome)                                             \
      return outcome.failure();                                                                    \
  } while (false)

namespace hrx {

struct Failure {
  std::string message;
};

/// A `T`, or the reason why there is none.
template <typename T> class [[nodiscard]] Result {
public:
  Result(T value) : state(std::move(value)) {}
  Result(Failure failure) : state(std::move(failure)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return *std::get_if<T>(&state); }
  const T &operator*() const { return *std::get_if<T>(&state); }
  T *operator->() { return std::get_if<T>(&state); }
  const T *operator->() const { return std::get_if<T>(&state); }
  const Failure &failure() const { return *std::get_if<Failure>(&state); }

private:
  std::variant<T, Failure> state;
};

/// Success, or the reason for a failure. `return {};` succeeds.
class [[nodiscard]] Status {
public:
  Status() = default;
  Status(Failure failure) : reason(std::move(failure)) {}

  explicit operator bool() const { return !reason; }
  const Failure &failure() const { return *reason; }

private:
  std::optional<Failure> reason;
};

} // namespace hrx
