// Errors as values, for the layers that cannot use LLVM's.
#pragma once

#include <string>
#include <utility>
#include <variant>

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

} // namespace hrx
