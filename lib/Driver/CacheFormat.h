// Plain data as bytes. Structs are walked field by field, so the cache cannot overlook a new field
// of `Job` or `Compilation`; one of a type that is not handled here stops the build.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <optional>
#include <ranges>
#include <string>

namespace hrx {

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
template <typename Struct> auto applyToFields(Struct &object, auto function) {
  auto &[... fields] = object;
  return function(fields...);
}
#pragma clang diagnostic pop

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Different values of one type give different bytes.
template <typename T> void encode(const T &value, std::string &bytes) {
  static_assert(!std::is_pointer_v<T>, "an address says nothing about what it points to");
  if constexpr (Number<T>) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    encode(value.size(), bytes);
    bytes += value;
  } else if constexpr (std::ranges::range<T>) {
    encode(std::size(value), bytes);
    for (const auto &element : value)
      encode(element, bytes);
  } else if constexpr (requires { value.has_value(); }) {
    encode(value.has_value(), bytes);
    if (value)
      encode(*value, bytes);
  } else {
    applyToFields(value, [&](const auto &...fields) { (encode(fields, bytes), ...); });
  }
}

/// Takes a number, a string, or a vector, optional or struct of them from the front of `bytes`.
template <typename T> bool decode(T &value, llvm::StringRef &bytes) {
  if constexpr (Number<T>) {
    if (bytes.size() < sizeof value)
      return false;
    std::memcpy(&value, bytes.begin(), sizeof value);
    bytes = bytes.drop_front(sizeof value);
    return true;
  } else if constexpr (std::is_same_v<T, std::string>) {
    size_t size = 0;
    if (!decode(size, bytes) || bytes.size() < size)
      return false;
    value = bytes.take_front(size);
    bytes = bytes.drop_front(size);
    return true;
  } else if constexpr (std::ranges::range<T>) {
    size_t size = 0;
    bool isWhole = decode(size, bytes);
    while (isWhole && value.size() < size)
      isWhole = decode(value.emplace_back(), bytes);
    return isWhole;
  } else if constexpr (requires { value.has_value(); }) {
    bool hasValue = false;
    return decode(hasValue, bytes) &&
           (!hasValue || decode(value.emplace(typename T::value_type{}), bytes));
  } else {
    return applyToFields(value, [&](auto &...fields) { return (decode(fields, bytes) && ...); });
  }
}

} // namespace hrx
