#include "LateSizes.h"
#include "Expand/Shapes.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"

namespace hrx {

static int64_t lanesOf(Value result, Operation *copy, const IRMapping &mapping) {
  for (Operation *user : result.getUsers())
    if (auto stated = dyn_cast<loom::HasLanesOp>(user))
      return sizeOf(mapping.lookupOrDefault(stated.getLanes()));
  for (Type type : copy->getOperandTypes())
    if (isa<VectorType>(type))
      return loom::laneCount(type);
  return 0;
}

void sizeResults(Operation *original, Operation *copy, const IRMapping &mapping) {
  for (auto [result, copied] : llvm::zip(original->getResults(), copy->getResults()))
    if (isLate(result.getType()))
      copied.setType(VectorType::get(std::max<int64_t>(lanesOf(result, copy, mapping), 1),
                                     getElementTypeOrSelf(result)));
}

void sizeLike(ValueRange values, ValueRange sources) {
  size_t count = std::min(values.size(), sources.size());
  for (auto [value, source] : llvm::zip(values.take_back(count), sources.take_back(count)))
    if (isLate(value.getType()))
      value.setType(source.getType());
}

LogicalResult checkSize(Location location, int64_t size) {
  if (size < 0)
    return report(location, Diag::BadParameter, "a vector's size", "0 or more");
  if (size > limits::vectorLanes)
    return report(location, Diag::LimitExceeded, "the number of lanes in this vector",
                  limits::vectorLanes);
  return success();
}

void reportUnmet(loom::DemandOp demand, Location location, ValueRange sizes) {
  std::string message = demand.getMessage().str();
  for (auto [number, size] : llvm::enumerate(sizes)) {
    std::string mark = "{" + std::to_string(number) + "}";
    if (size_t at = message.find(mark); at != std::string::npos)
      message.replace(at, mark.size(), std::to_string(sizeOf(size)));
  }
  reportText(location, *diagnosticNamed(demand.getDiagnostic()), message);
}

loom::SignatureType withSizes(loom::SignatureType signature, ValueRange sizes) {
  return signature.withSizes(sizesOf(sizes));
}

} // namespace hrx
