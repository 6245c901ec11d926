// The element types and the functions of a tensor plan.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hrx::einsum {

enum class Type : uint8_t { F16, BF16, F32, F64 };

enum class Unary : uint8_t {
  Identity,
  Negate,
  Abs,
  Sqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Tanh,
  Relu,
  Reciprocal,
  Conjugate,
};

enum class Binary : uint8_t { Add, Mul, Min, Max };

// Each list is in the order of its enumeration.
inline constexpr auto typeNames = std::to_array<std::string_view>({"f16", "bf16", "f32", "f64"});
inline constexpr auto unaryNames =
    std::to_array<std::string_view>({"identity", "negate", "abs", "sqrt", "exp", "log", "sin",
                                     "cos", "tanh", "relu", "reciprocal", "conjugate"});
inline constexpr auto binaryNames = std::to_array<std::string_view>({"add", "mul", "min", "max"});
inline constexpr auto reductionNames =
    std::to_array<std::string_view>({"sum", "product", "min", "max"});

inline std::string_view nameOf(Type type) { return typeNames[size_t(type)]; }
inline int64_t bytesOf(Type type) { return type == Type::F64 ? 8 : type == Type::F32 ? 4 : 2; }

} // namespace hrx::einsum
