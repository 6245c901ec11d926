// From an einsum specification and its operands' shapes to Loom source.
#pragma once

#include "hrx/Einsum/Operations.h"
#include "hrx/Support/Result.h"

#include <vector>

namespace hrx::einsum {

struct Operand {
  Type type = Type::F32;
  std::vector<int64_t> extents;
  /// In elements. If there are none, it is dense and row-major.
  std::vector<int64_t> strides;
  Unary unary = Unary::Identity;
};

enum class Operation : uint8_t {
  /// alpha * reduction(in0 * in1 * ...) + beta * addend
  Contraction,
  /// The same with one input, each of whose labels stands once in the output.
  Permutation,
  /// combiners[1](combiners[0](alpha * in0, beta * in1), gamma * in2)
  Elementwise,
};

struct Request {
  std::string specification;
  std::vector<Operand> inputs;
  Operation operation = Operation::Contraction;
  Binary reduction = Binary::Add;
  std::vector<Binary> combiners;
  std::optional<Operand> addend;
  /// Default: the output's last axes.
  std::optional<std::string> addendLabels;
  /// Default: the type that all operands have, else the compute type.
  std::optional<Type> outputType;
  std::vector<int64_t> outputStrides;
  /// Default: f64 if any operand is, else f32.
  std::optional<Type> compute;
  /// One kernel, in which one work-item computes each element of the output.
  bool isNaive = false;
  /// What a dispatch can count. Tests lower it, to split steps that are small enough to run.
  int64_t maxLaunchItems = UINT32_MAX;
  /// Of the kernel or program.
  std::string name = "einsum";
};

struct BufferArgument {
  std::string name;
  /// From its first element to the end of its last.
  int64_t bytes;
};

struct Plan {
  std::string name;
  std::string source;
  /// Otherwise it is one kernel.
  bool isProgram = false;
  /// The arguments are the scalars and then the buffers, of which the output is last.
  std::vector<std::string> scalars;
  std::vector<BufferArgument> buffers;
  /// With its strides, even if it is dense.
  Operand output;
};

/// It saturates where the product would overflow.
int64_t elementCount(const std::vector<int64_t> &extents);

inline std::string inputName(size_t position) { return "in" + std::to_string(position); }
inline constexpr const char *addendName = "addend";
inline constexpr const char *outputName = "out";

Result<Plan> makePlan(const Request &request);

} // namespace hrx::einsum
