// What each predicate means on constants.
#include "hrx/Dialect/Loom.h"

#include <cmath>

namespace hrx::loom {

size_t predicateArity(PredicateKind kind) {
  if (kind == PredicateKind::Range)
    return 3;
  return kind >= PredicateKind::PowerOfTwo ? 1 : 2;
}

template <typename T> static bool holds(PredicateKind kind, ArrayRef<T> x) {
  switch (kind) {
  case PredicateKind::Range:
    return x[1] <= x[0] && x[0] <= x[2];
  case PredicateKind::Eq:
    return x[0] == x[1];
  case PredicateKind::Ne:
    return x[0] != x[1];
  case PredicateKind::Lt:
    return x[0] < x[1];
  case PredicateKind::Le:
    return x[0] <= x[1];
  case PredicateKind::Gt:
    return x[0] > x[1];
  case PredicateKind::Ge:
    return x[0] >= x[1];
  case PredicateKind::MultipleOf:
    return x[1] == 0 ? x[0] == 0 : x[1] == -1 || int64_t(x[0]) % int64_t(x[1]) == 0;
  case PredicateKind::PowerOfTwo:
    return x[0] > 0 && llvm::isPowerOf2_64(uint64_t(x[0]));
  case PredicateKind::NotNan:
    return !std::isnan(x[0]);
  case PredicateKind::NotInf:
    return !std::isinf(x[0]);
  case PredicateKind::Finite:
    return std::isfinite(x[0]);
  }
  llvm_unreachable("unknown predicate");
}

std::optional<bool> evaluatePredicate(PredicateKind kind, ArrayRef<Attribute> operands) {
  SmallVector<int64_t, 3> integers;
  SmallVector<double, 3> floats;
  for (Attribute operand : operands) {
    if (std::optional<int64_t> integer = integerValue(operand))
      integers.push_back(*integer);
    else if (auto number = dyn_cast_if_present<FloatAttr>(operand))
      floats.push_back(number.getValueAsDouble());
    else
      return std::nullopt;
  }
  return floats.empty() ? holds<int64_t>(kind, integers) : holds<double>(kind, floats);
}

std::string spellPredicate(PredicateOp predicate, function_ref<std::string(Value)> name) {
  SmallVector<std::string> operands;
  for (Value value : predicate.getValues()) {
    if (std::optional<int64_t> integer = integerValue(value))
      operands.push_back(std::to_string(*integer));
    else if (auto number = value.getDefiningOp<arith::ConstantFloatOp>()) {
      SmallString<32> digits;
      number.value().toString(digits);
      operands.emplace_back(digits);
    } else
      operands.push_back(name(value));
  }
  return stringifyEnum(predicate.getKind()).str() + "(" + llvm::join(operands, ", ") + ")";
}

LogicalResult PredicateOp::verify() {
  if (getValues().size() != predicateArity(getKind()))
    return emitOpError("has the wrong number of operands for its kind");
  size_t floats = llvm::count_if(getValues().getTypes(), llvm::IsaPred<FloatType>);
  bool integersOnly =
      getKind() == PredicateKind::MultipleOf || getKind() == PredicateKind::PowerOfTwo;
  if (floats != 0 && (integersOnly || floats != getValues().size()))
    return emitOpError("has a float where it needs an integer");
  return success();
}

OpFoldResult PredicateOp::fold(FoldAdaptor adaptor) {
  std::optional<bool> truth = evaluatePredicate(getKind(), adaptor.getValues());
  return truth ? BoolAttr::get(getContext(), *truth) : OpFoldResult();
}

} // namespace hrx::loom
