// A tensor operation once its labels are resolved: a nest of loops, and a stride for each in each
// tensor. A broadcast is a stride of 0, and a diagonal the sum of two strides.
#pragma once

#include "hrx/Einsum/Operations.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hrx::einsum {

/// Sizes saturate here, so that adding a tile's size to one cannot overflow.
inline constexpr int64_t hugeSize = int64_t(1) << 62;
int64_t saturatingProduct(int64_t left, int64_t right);

inline int64_t ceilDiv(int64_t dividend, int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

struct Axis {
  /// The key of its strides.
  size_t id;
  std::string name;
  int64_t extent;
};

/// The outermost comes first.
using Axes = std::vector<Axis>;
int64_t sizeOf(const Axes &axes);

struct Tensor {
  /// A dense temporary.
  static Tensor over(const Axes &axes, std::string name, Type type);

  int64_t stride(const Axis &axis) const {
    auto found = strides.find(axis.id);
    return found == strides.end() ? 0 : found->second;
  }
  bool has(const Axis &axis) const { return stride(axis) != 0; }

  /// Of its buffer.
  std::string name;
  Type type;
  /// Its labels, for comments.
  std::string subscripts;
  std::map<size_t, int64_t> strides;
  /// The elements from its first to its last.
  int64_t span = 0;
  Unary unary = Unary::Identity;
  /// The scalar argument that multiplies it after `unary`, if any.
  std::string scale;
};

/// output = scale * reduction(inputs[0] combiners[0] inputs[1] ...) + addend
struct Step {
  /// The inputs, the addend and the output.
  std::vector<const Tensor *> tensors() const;
  /// In the order in which the kernel takes them.
  std::vector<std::string> scalars() const;
  /// The tensor with the most elements, whose layout matters most.
  const Tensor &largest() const;
  bool isSumOfProducts() const;
  int64_t parts() const { return part ? part->extent : 1; }
  std::string formula() const;

  /// `axes` in the order of their strides in `leader`, with neighbours merged wherever every tensor
  /// allows it.
  Axes arrange(const Axes &axes, const Tensor &leader) const;

  std::vector<Tensor> inputs;
  std::vector<Binary> combiners;
  Binary reduction = Binary::Add;
  std::string scale;
  std::optional<Tensor> addend;
  Tensor output;
  Type compute = Type::F32;
  /// No axis has an extent of 1.
  Axes kept, reduced;
  /// One more axis of the output. Each position takes a share of the reduction's terms.
  std::optional<Axis> part;
};

/// From the largest stride to the smallest, after the axes that `tensor` lacks. Ties keep their
/// order.
Axes sortedByStride(Axes axes, const Tensor &tensor);
/// Of `axes`, the one along which `tensor` has its smallest stride.
std::optional<Axis> fastestAxis(const Axes &axes, const Tensor &tensor);
Axes joined(Axes outer, const Axes &inner);

} // namespace hrx::einsum
