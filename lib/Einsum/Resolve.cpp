#include "Resolve.h"
#include "Specification.h"
#include "hrx/Einsum/Text.h"

#include "hrx/Support/Join.h"

#include <algorithm>

namespace hrx::einsum {

namespace {
/// A letter or, counted from the right, one of the axes that `...` stands for.
struct Label {
  bool operator==(const Label &) const = default;

  std::string name() const { return letter ? std::string(1, letter) : text("dot{}", fromRight); }
  std::string describe() const {
    return letter ? text("label '{}'", letter) : text("axis -{} of '...'", fromRight);
  }

  char letter = 0;
  size_t fromRight = 0;
};

using Labels = std::vector<Label>;

struct Binding {
  Label label;
  int64_t extent;
  /// The tensor that gave the extent.
  std::string source;
};

class Resolver {
public:
  explicit Resolver(const Request &request) : request(request) {}

  Result<Resolution> run();

private:
  Status checkOperation() const;
  Status bind(const std::string &name, const Labels &labels, const std::vector<int64_t> &extents);
  Result<Tensor> place(const std::string &name, const Labels &labels, const Operand &operand);
  Status placeInputs(const std::vector<Term> &terms);
  Status readOutput(const Term &term);
  Status placeAddend();
  Result<Operand> placeOutput();
  Status sortAxes();
  std::vector<int64_t> outputExtents() const;

  size_t idOf(const Label &label) const {
    return std::ranges::find(bindings, label, &Binding::label) - bindings.begin();
  }
  bool isInOutput(const Label &label) const { return std::ranges::count(outputLabels, label) != 0; }

  const Request &request;
  /// By axis id.
  std::vector<Binding> bindings;
  size_t ellipsisRank = 0;
  Labels outputLabels;
  Step step;
};
} // namespace

static Labels expand(const Term &term, size_t ellipsisRank) {
  Labels labels;
  for (char letter : term.labels)
    labels.push_back({.letter = letter});
  for (size_t fromRight = 1; term.ellipsis && fromRight <= ellipsisRank; ++fromRight)
    labels.insert(labels.begin() + *term.ellipsis, {.fromRight = fromRight});
  return labels;
}

static Result<Labels> labelsOf(const std::string &name, const Term &term, size_t rank) {
  if (rank > maxRank)
    return Failure{text("{} has rank {}; the limit is {}", name, rank, maxRank)};
  if (term.ellipsis ? rank < term.labels.size() : rank != term.labels.size())
    return Failure{text("{} has rank {}, but its term has {}", name, rank,
                        counted(term.labels.size(), "label"))};
  return expand(term, rank - term.labels.size());
}

static std::vector<int64_t> denseStrides(const std::vector<int64_t> &extents) {
  std::vector<int64_t> strides(extents.size(), 1);
  for (size_t axis = extents.size(); axis-- > 1;)
    strides[axis - 1] = saturatingProduct(strides[axis], extents[axis]);
  return strides;
}

Status Resolver::checkOperation() const {
  size_t count = request.inputs.size();
  bool isElementwise = request.operation == Operation::Elementwise;
  if (request.operation == Operation::Permutation && count != 1)
    return Failure{text("a permutation takes one operand, not {}", count)};
  if (isElementwise && count != 2 && count != 3)
    return Failure{text("an element-wise operation takes two or three operands, not {}", count)};
  if (isElementwise && request.combiners.size() != count - 1)
    return Failure{text("{} operands take {}, not {}", count,
                        counted(count - 1, "element-wise function"), request.combiners.size())};
  if (isElementwise && request.addend)
    return Failure{"an element-wise operation takes no addend"};
  if (request.addendLabels && !request.addend)
    return Failure{"there are labels for an addend, but no addend"};
  if (request.compute && bytesOf(*request.compute) < 4)
    return Failure{text("the compute type is f32 or f64, not {}", nameOf(*request.compute))};
  return {};
}

Status Resolver::bind(const std::string &name, const Labels &labels,
                      const std::vector<int64_t> &extents) {
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const Label &label = labels[axis];
    int64_t extent = extents[axis];
    if (extent < 0)
      return Failure{text("{} has the negative extent {} in {}", label.describe(), extent, name)};
    size_t first = std::ranges::find(labels, label) - labels.begin();
    if (first != axis && request.operation == Operation::Permutation && name != addendName)
      return Failure{text("the permutation repeats {} in {}, with extents {} and {}",
                          label.describe(), name, extents[first], extent)};
    if (extents[first] != extent)
      return Failure{text("{} has extents {} and {} in {}; a diagonal needs them to be equal",
                          label.describe(), extents[first], extent, name)};
    if (idOf(label) == bindings.size())
      bindings.push_back({label, extent, name});
    Binding &binding = bindings[idOf(label)];
    if (binding.extent == 1 && extent != 1)
      binding = {label, extent, name};
    if (extent != 1 && extent != binding.extent)
      return Failure{text("{} has extent {} in {}, but {} in {}", label.describe(), binding.extent,
                          binding.source, extent, name)};
  }
  return {};
}

Result<Tensor> Resolver::place(const std::string &name, const Labels &labels,
                               const Operand &operand) {
  const std::vector<int64_t> &extents = operand.extents;
  HRX_TRY(bind(name, labels, extents));
  std::vector<int64_t> strides = operand.strides.empty() ? denseStrides(extents) : operand.strides;
  if (strides.size() != extents.size())
    return Failure{
        text("{} has rank {}, but {}", name, extents.size(), counted(strides.size(), "stride"))};

  bool isEmpty = std::ranges::count(extents, 0) != 0;
  Tensor tensor{.name = name,
                .type = operand.type,
                .subscripts = joinText(labels, ",", &Label::name),
                .span = isEmpty ? 0 : 1,
                .unary = operand.unary == Unary::Conjugate ? Unary::Identity : operand.unary};
  for (size_t axis = extents.size(); axis-- != 0;) {
    if (strides[axis] < 0)
      return Failure{text("{} has the negative stride {} in {}", labels[axis].describe(),
                          strides[axis], name)};
    if (isEmpty || extents[axis] == 1)
      continue;
    tensor.span += saturatingProduct(extents[axis] - 1, strides[axis]);
    if (saturatingProduct(tensor.span, bytesOf(tensor.type)) == hugeSize)
      return Failure{text("the size of {} overflows at {}, with extent {} and stride {}", name,
                          labels[axis].describe(), extents[axis], strides[axis])};
    tensor.strides[idOf(labels[axis])] += strides[axis];
  }
  return tensor;
}

Status Resolver::placeInputs(const std::vector<Term> &terms) {
  if (terms.size() != request.inputs.size())
    return Failure{text("'{}' takes {}, not {}", request.specification,
                        counted(terms.size(), "operand"), request.inputs.size())};
  HRX_TRY(checkOperation());
  for (size_t i = 0; i < terms.size(); ++i) {
    Result<Labels> labels = labelsOf(inputName(i), terms[i], request.inputs[i].extents.size());
    HRX_TRY(labels);
    ellipsisRank = std::max(ellipsisRank, labels->size() - terms[i].labels.size());
    Result<Tensor> tensor = place(inputName(i), *labels, request.inputs[i]);
    HRX_TRY(tensor);
    step.inputs.push_back(*tensor);
  }
  return {};
}

Status Resolver::readOutput(const Term &term) {
  outputLabels = expand(term, ellipsisRank);
  for (const Label &label : outputLabels) {
    if (idOf(label) == bindings.size())
      return Failure{text("{} of the output is in no operand", label.describe())};
    if (std::ranges::count(outputLabels, label) > 1)
      return Failure{text("the output repeats {}, of extent {}", label.describe(),
                          bindings[idOf(label)].extent)};
  }
  return {};
}

std::vector<int64_t> Resolver::outputExtents() const {
  std::vector<int64_t> extents;
  std::ranges::transform(outputLabels, std::back_inserter(extents),
                         [&](const Label &label) { return bindings[idOf(label)].extent; });
  return extents;
}

Status Resolver::placeAddend() {
  const std::vector<int64_t> &extents = request.addend->extents;
  Result<Labels> labels = Failure{
      text("the addend has rank {}, but the output only {}", extents.size(), outputLabels.size())};
  if (request.addendLabels) {
    Result<Term> term = parseTerm(*request.addendLabels);
    HRX_TRY(term);
    labels = labelsOf(addendName, *term, extents.size());
  } else if (extents.size() <= outputLabels.size()) {
    labels = Labels(outputLabels.end() - extents.size(), outputLabels.end());
  }
  HRX_TRY(labels);
  for (size_t axis = 0; axis < extents.size(); ++axis)
    if (!isInOutput((*labels)[axis]))
      return Failure{text("the addend has {}, of extent {}, but the output ({}) lacks it",
                          (*labels)[axis].describe(), extents[axis],
                          outputLabels.empty() ? "a scalar" : spellNumbers(outputExtents(), "x"))};
  Result<Tensor> addend = place(addendName, *labels, *request.addend);
  HRX_TRY(addend);
  step.addend = *addend;
  step.addend->scale = "beta";
  return {};
}

Status Resolver::sortAxes() {
  for (const auto &[label, extent, source] : bindings) {
    if (!isInOutput(label)) {
      std::string lost = text("{}, of extent {} in {}", label.describe(), extent, source);
      if (request.operation == Operation::Permutation)
        return Failure{"the permutation drops " + lost};
      if (!label.letter)
        return Failure{"the output has no '...', so it would discard " + lost};
      if (request.operation == Operation::Elementwise && extent != 1)
        return Failure{text("the output would discard values: {} has extent {} in {}, but 1 in {}",
                            label.describe(), extent, source, outputName)};
    }
    if (extent != 1)
      (isInOutput(label) ? step.kept : step.reduced).push_back({idOf(label), label.name(), extent});
  }
  return {};
}

Result<Operand> Resolver::placeOutput() {
  std::vector<Tensor> operands = step.inputs;
  if (step.addend)
    operands.push_back(*step.addend);
  auto countOf = [&](Type type) {
    return size_t(std::ranges::count(operands, type, &Tensor::type));
  };
  Type first = operands.front().type;
  step.compute = request.compute.value_or(countOf(Type::F64) != 0 ? Type::F64 : Type::F32);
  Operand output{
      .type = request.outputType.value_or(countOf(first) == operands.size() ? first : step.compute),
      .extents = outputExtents(),
      .strides = request.outputStrides};
  if (output.strides.empty())
    output.strides = denseStrides(output.extents);
  Result<Tensor> tensor = place(outputName, outputLabels, output);
  HRX_TRY(tensor);
  step.output = *tensor;
  return output;
}

/// Each axis must step over all that the faster ones cover.
static Status checkOutputOverlap(const Step &step) {
  Axes axes = sortedByStride(step.kept, step.output);
  int64_t covered = 1;
  for (size_t i = axes.size(); step.output.span != 0 && i-- != 0;) {
    int64_t stride = step.output.stride(axes[i]);
    if (stride < covered)
      return Failure{text("the output overlaps itself: label '{}', of extent {}, has stride {} but "
                          "needs at least {}",
                          axes[i].name, axes[i].extent, stride, covered)};
    covered += (axes[i].extent - 1) * stride;
  }
  return {};
}

Result<Resolution> Resolver::run() {
  if (request.inputs.size() > maxOperands)
    return Failure{
        text("there are {} operands; the limit is {}", request.inputs.size(), maxOperands)};
  Result<Specification> specification = parseSpecification(request.specification);
  HRX_TRY(specification);
  HRX_TRY(placeInputs(specification->inputs));
  HRX_TRY(readOutput(specification->output));
  if (request.addend)
    HRX_TRY(placeAddend());
  HRX_TRY(sortAxes());
  Result<Operand> output = placeOutput();
  HRX_TRY(output);
  HRX_TRY(checkOutputOverlap(step));

  if (request.operation == Operation::Elementwise) {
    static constexpr const char *scales[] = {"alpha", "beta", "gamma"};
    for (size_t i = 0; i < step.inputs.size(); ++i)
      step.inputs[i].scale = scales[i];
    step.combiners = request.combiners;
  } else {
    step.scale = "alpha";
    step.combiners.assign(step.inputs.size() - 1, Binary::Mul);
    step.reduction = request.reduction;
  }
  return Resolution{step, *output};
}

Result<Resolution> resolve(const Request &request) { return Resolver(request).run(); }

} // namespace hrx::einsum
