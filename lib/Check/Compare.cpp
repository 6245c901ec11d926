// Expectations on values, and how a difference is shown.
#include "Value.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx::check {

static constexpr uint64_t differencesShown = 5;

/// x86's long double holds every i64 and every f64 exactly.
static long double numberAt(const Value &value, uint64_t position) {
  const DataType &type = *value.element;
  if (type.isInteger())
    return decodeInteger(type, value.at(position));
  return decodeFloat(type, value.at(position));
}

static bool matches(const Value &actual, const Value &expected, uint64_t position,
                    const Comparison &comparison) {
  if (comparison.kind != Comparison::Close && actual.at(position) == expected.at(position))
    return true;
  if (comparison.kind == Comparison::Bitwise)
    return false;
  long double found = numberAt(actual, position), wanted = numberAt(expected, position);
  if (std::isnan(found) && std::isnan(wanted))
    return comparison.nanMatchesNan;
  // No tolerance brings anything else close to an infinity.
  if (found == wanted || std::isinf(found) || std::isinf(wanted))
    return found == wanted;
  return std::fabs(found - wanted) <=
         comparison.absoluteTolerance + comparison.relativeTolerance * std::fabs(wanted);
}

static std::string describeDifference(const Value &actual, const Value &expected, uint64_t position,
                                      const Comparison &comparison) {
  auto spell = [&](const Value &value) {
    std::string text = spellElement(*value.element, value.at(position));
    if (comparison.kind == Comparison::Bitwise)
      text += llvm::formatv(" ({0:x})", value.at(position));
    return text;
  };
  return spell(actual) + ", expected " + spell(expected);
}

static std::string spellCoordinates(std::vector<uint64_t> shape, uint64_t position) {
  for (uint64_t &extent : llvm::reverse(shape))
    position /= std::exchange(extent, position % extent);
  return spellShape(shape);
}

Status compare(const Value &actual, const Value &expected, const Comparison &comparison) {
  if (actual.shape != expected.shape)
    return Failure{"its shape is " + spellShape(actual.shape) + ", expected " +
                   spellShape(expected.shape)};
  uint64_t differing = 0;
  std::string shown;
  for (uint64_t i = 0; i < actual.count; ++i)
    if (!matches(actual, expected, i, comparison) && ++differing <= differencesShown)
      shown += "\n    " + spellCoordinates(actual.shape, i) + " is " +
               describeDifference(actual, expected, i, comparison);
  if (differing == 0)
    return {};
  if (actual.shape.empty())
    return Failure{"it is " + describeDifference(actual, expected, 0, comparison)};
  return Failure{llvm::formatv("{0} of {1} elements differ{2}", differing, actual.count, shown)};
}

} // namespace hrx::check
