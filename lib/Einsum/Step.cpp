#include "Step.h"
#include "hrx/Einsum/Text.h"

#include "hrx/Support/Join.h"

#include <algorithm>

namespace hrx::einsum {

int64_t saturatingProduct(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? hugeSize : std::min(product, hugeSize);
}

int64_t sizeOf(const Axes &axes) {
  int64_t size = 1;
  for (const Axis &axis : axes)
    size = saturatingProduct(size, axis.extent);
  return size;
}

Axes sortedByStride(Axes axes, const Tensor &tensor) {
  std::multimap<int64_t, Axis, std::greater<>> byStride;
  for (const Axis &axis : axes)
    byStride.emplace(tensor.has(axis) ? tensor.stride(axis) : INT64_MAX, axis);
  std::ranges::transform(byStride, axes.begin(), [](const auto &entry) { return entry.second; });
  return axes;
}

std::optional<Axis> fastestAxis(const Axes &axes, const Tensor &tensor) {
  Axes sorted = sortedByStride(axes, tensor);
  if (sorted.empty() || !tensor.has(sorted.back()))
    return std::nullopt;
  return sorted.back();
}

Axes joined(Axes outer, const Axes &inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

Tensor Tensor::over(const Axes &axes, std::string name, Type type) {
  Tensor tensor{.name = std::move(name),
                .type = type,
                .subscripts = joinText(axes, ",", &Axis::name),
                .span = 1};
  for (size_t i = axes.size(); i-- != 0;) {
    tensor.strides[axes[i].id] = tensor.span;
    tensor.span = saturatingProduct(tensor.span, axes[i].extent);
  }
  return tensor;
}

std::vector<const Tensor *> Step::tensors() const {
  std::vector<const Tensor *> all;
  all.reserve(inputs.size() + 2);
  for (const Tensor &input : inputs)
    all.push_back(&input);
  if (addend)
    all.push_back(&*addend);
  all.push_back(&output);
  return all;
}

std::vector<std::string> Step::scalars() const {
  std::vector<std::string> names{scale};
  for (const Tensor *tensor : tensors())
    names.push_back(tensor->scale);
  std::erase(names, "");
  return names;
}

const Tensor &Step::largest() const {
  auto elements = [&](const Tensor &tensor) {
    Axes own = joined(kept, reduced);
    std::erase_if(own, [&](const Axis &axis) { return !tensor.has(axis); });
    return sizeOf(own);
  };
  const Tensor &input = *std::ranges::max_element(inputs, {}, elements);
  return elements(input) > sizeOf(kept) ? input : output;
}

bool Step::isSumOfProducts() const {
  return reduction == Binary::Add && inputs.size() > 1 && inputs.front().scale.empty();
}

Axes Step::arrange(const Axes &axes, const Tensor &leader) const {
  Axes merged;
  for (const Axis &inner : sortedByStride(sortedByStride(axes, output), leader)) {
    auto continues = [&](const Tensor *tensor) {
      return tensor->stride(merged.back()) ==
             saturatingProduct(tensor->stride(inner), inner.extent);
    };
    if (merged.empty() || !std::ranges::all_of(tensors(), continues))
      merged.push_back(inner);
    else
      merged.back() = {inner.id, merged.back().name + inner.name,
                       merged.back().extent * inner.extent};
  }
  return merged;
}

static std::string scaled(const std::string &scale, const std::string &value) {
  return scale.empty() ? value : scale + " * " + value;
}

static std::string describe(const Tensor &tensor) {
  std::string element = text("{}[{}]", tensor.name, tensor.subscripts);
  if (tensor.unary != Unary::Identity)
    element = text("{}({})", unaryNames[size_t(tensor.unary)], element);
  return scaled(tensor.scale, element);
}

std::string Step::formula() const {
  std::string value = describe(inputs.front());
  for (size_t i = 0; i < combiners.size(); ++i) {
    static constexpr const char *forms[] = {"({} + {})", "{} * {}", "min({}, {})", "max({}, {})"};
    // Only a product can be long, so it grows in place.
    if (combiners[i] == Binary::Mul)
      value += text(forms[size_t(combiners[i])], "", describe(inputs[i + 1]));
    else
      value = text(forms[size_t(combiners[i])], value, describe(inputs[i + 1]));
  }
  if (!reduced.empty())
    value = text("({} over {}{} of {})", reductionNames[size_t(reduction)],
                 part ? "a part of " : "", joinText(reduced, ",", &Axis::name), value);
  return describe(output) + " = " + scaled(scale, value) +
         (addend ? " + " + describe(*addend) : "");
}

} // namespace hrx::einsum
