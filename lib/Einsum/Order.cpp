#include "Order.h"
#include "Resolve.h"
#include "hrx/Einsum/Text.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <deque>
#include <map>

namespace hrx::einsum {

/// Every order of this many operands is tried, in 3^n steps.
static constexpr size_t maxSearched = 12;
/// Up to this many, every pair is tried. Of more, only the first operand with each of these.
static constexpr size_t maxPaired = 64;
/// LLVM's time grows faster than the number of a kernel's operands, so no step gets more.
static constexpr size_t maxStepInputs = 64;
/// How many operands with the same axes one step of a longer chain multiplies.
static constexpr size_t groupSize = 32;
/// What a launch is worth, in multiplications.
static constexpr double launchCost = 1 << 14;

using AxisSet = std::bitset<maxAxes>;

static double costOf(const Step &step) {
  double outputs = 1, terms = 1;
  for (const Axis &axis : step.kept)
    outputs *= axis.extent;
  for (const Axis &axis : step.reduced)
    terms *= axis.extent;
  return launchCost + outputs * (1 + terms * std::max<size_t>(step.combiners.size(), 1));
}

namespace {
class Chain {
public:
  explicit Chain(const Step &whole) : whole(whole), axes(joined(whole.kept, whole.reduced)) {
    for (const Axis &axis : whole.kept)
      kept.set(axis.id);
    for (const Tensor &input : whole.inputs)
      add(input);
  }

  std::vector<Step> build() {
    Names summedAlone;
    for (const Operand &own : operands)
      if (survivors(own.axes, own.axes, {}) != own.axes)
        summedAlone.push_back(own.tensor.name);
    for (const std::string &name : summedAlone)
      contract({name});
    while (operands.size() > maxPaired && multiplyAlike()) {
    }
    while (operands.size() > maxSearched)
      contract(smallestPair());
    contractInBestOrder();
    return steps;
  }

private:
  struct Operand {
    Tensor tensor;
    AxisSet axes;
  };
  using Names = std::vector<std::string>;

  static const std::string &nameOfOperand(const Operand &operand) { return operand.tensor.name; }

  void add(const Tensor &tensor) {
    Operand &operand = operands.emplace_back(Operand{tensor});
    for (const Axis &axis : axes)
      if (tensor.has(axis)) {
        operand.axes.set(axis.id);
        ++users[axis.id];
      }
  }

  double sizeOf(const AxisSet &set) const {
    double size = 1;
    for (const Axis &axis : axes)
      size *= set[axis.id] ? axis.extent : 1;
    return size;
  }

  /// Those of `candidates` that the output has, or an operand other than `left` and `right`.
  AxisSet survivors(AxisSet candidates, const AxisSet &left, const AxisSet &right) const {
    for (const Axis &axis : whole.reduced)
      if (users[axis.id] == left[axis.id] + right[axis.id])
        candidates.reset(axis.id);
    return candidates;
  }

  /// Replaces some operands with their contraction, and gives its name.
  std::string contract(const Names &names) {
    Step step{.combiners = std::vector(names.size() - 1, Binary::Mul), .compute = whole.compute};
    Axes own;
    for (const std::string &name : names) {
      auto operand = std::ranges::find(operands, name, nameOfOperand);
      for (const Axis &axis : sortedByStride(axes, operand->tensor))
        if (operand->axes[axis.id]) {
          --users[axis.id];
          if (std::ranges::count(own, axis.id, &Axis::id) == 0)
            own.push_back(axis);
        }
      step.inputs.push_back(operand->tensor);
      operands.erase(operand);
    }
    for (const Axis &axis : own)
      (kept[axis.id] || users[axis.id] != 0 ? step.kept : step.reduced).push_back(axis);
    step.output = Tensor::over(step.kept, text("tmp{}", steps.size()), whole.compute);
    if (operands.empty())
      becomeLast(step);
    add(step.output);
    return steps.emplace_back(step).output.name;
  }

  /// Multiplies operands that have the same axes, which no order could better. False if none do.
  bool multiplyAlike() {
    std::map<std::string, std::vector<Names>> groupsByAxes;
    for (const Operand &operand : operands) {
      std::vector<Names> &groups = groupsByAxes[operand.axes.to_string()];
      if (groups.empty() || groups.back().size() == groupSize)
        groups.emplace_back();
      groups.back().push_back(operand.tensor.name);
    }
    size_t before = operands.size();
    for (const auto &[key, groups] : groupsByAxes)
      for (const Names &group : groups)
        if (group.size() > 1)
          contract(group);
    return operands.size() < before;
  }

  void becomeLast(Step &step) const {
    step.kept = whole.kept;
    step.scale = whole.scale;
    step.addend = whole.addend;
    step.output = whole.output;
    // Strides of 0 can leave an axis that no operand has, but whose terms still count.
    for (const Axis &axis : whole.reduced)
      if (std::ranges::none_of(whole.inputs, [&](const Tensor &input) { return input.has(axis); }))
        step.reduced.push_back(axis);
  }

  /// The pair whose contraction frees the most memory; one with an axis in common, if there is any.
  Names smallestPair() const {
    Names best;
    std::pair lowest(true, INFINITY * 1.0);
    bool areMany = operands.size() > maxPaired;
    auto end = areMany ? operands.begin() + maxPaired : operands.end();
    for (auto left = operands.begin(); left != (areMany ? operands.begin() + 1 : end); ++left)
      for (auto right = left + 1; right != end; ++right) {
        bool areApart = (left->axes & right->axes).none();
        if (areApart && !lowest.first)
          continue;
        AxisSet result = survivors(left->axes | right->axes, left->axes, right->axes);
        std::pair score(areApart, sizeOf(result) - sizeOf(left->axes) - sizeOf(right->axes));
        if (best.empty() || score < lowest) {
          lowest = score;
          best = {left->tensor.name, right->tensor.name};
        }
      }
    return best;
  }

  /// For each subset of the operands, the left half of the cheapest way to contract it.
  std::vector<size_t> bestSplits() const {
    size_t all = (size_t(1) << operands.size()) - 1;
    std::vector<AxisSet> used(all + 1), result(all + 1);
    for (size_t set = 1; set <= all; ++set)
      used[set] = used[set & (set - 1)] | operands[std::countr_zero(set)].axes;
    std::vector<double> cost(all + 1);
    std::vector<size_t> split(all + 1);
    for (size_t set = 1; set <= all; ++set) {
      result[set] = used[set] & (kept | used[all ^ set]);
      double written = sizeOf(result[set]);
      for (size_t left = (set - 1) & set; left != 0; left = (left - 1) & set) {
        size_t right = set ^ left;
        if (left > right)
          continue;
        double total = cost[left] + cost[right] + sizeOf(result[left] | result[right]) + written;
        if (split[set] == 0 || total < cost[set]) {
          cost[set] = total;
          split[set] = left;
        }
      }
    }
    return split;
  }

  void contractInBestOrder() {
    std::vector<size_t> split = bestSplits();
    Names leaves;
    std::ranges::transform(operands, std::back_inserter(leaves), nameOfOperand);
    auto contractSet = [&](auto &self, size_t set) -> std::string {
      if (std::has_single_bit(set))
        return leaves[std::countr_zero(set)];
      return contract({self(self, split[set]), self(self, set ^ split[set])});
    };
    contractSet(contractSet, split.size() - 1);
  }

  const Step &whole;
  Axes axes;
  AxisSet kept;
  /// What is left to contract, and how many of those have each axis.
  std::deque<Operand> operands;
  std::array<int, maxAxes> users{};
  std::vector<Step> steps;
};
} // namespace

std::vector<Step> orderContraction(const Step &whole) {
  if (!whole.isSumOfProducts() || sizeOf(whole.kept) == 0 || sizeOf(whole.reduced) == 0)
    return {whole};
  std::vector<Step> chain = Chain(whole).build();
  double cost = 0;
  for (const Step &step : chain)
    cost += costOf(step);
  return cost < costOf(whole) || whole.inputs.size() > maxStepInputs ? chain : std::vector{whole};
}

} // namespace hrx::einsum
