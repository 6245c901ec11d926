// Positions in a vector of any rank, whose lanes lie in row-major order on one axis.
#pragma once

#include "Parser.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace hrx {

using Coordinates = SmallVector<int64_t>;

inline int64_t flatPosition(ArrayRef<int64_t> coordinates, ArrayRef<int64_t> shape) {
  return shape.empty() ? 0 : linearize(coordinates, computeStrides(shape));
}

/// The coordinates of every lane, in order.
inline SmallVector<Coordinates, 0> allCoordinates(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return {Coordinates()};
  if (llvm::is_contained(shape, 0))
    return {};
  Coordinates strides = computeStrides(shape);
  return llvm::map_to_vector<0>(llvm::seq(llvm::product_of(shape)),
                                [&](int64_t lane) { return delinearize(lane, strides); });
}

inline std::string describeVector(unsigned classes) {
  return classes == loom::AnyScalar ? "a vector" : describeClasses(classes) + " vector";
}

inline void demandVector(Parser &p, const LoomType &type, unsigned classes = loom::AnyScalar) {
  p.demand(type.isVector(classes), describeVector(classes), type);
}

inline void demandVector(Parser &p, const Operand &operand, unsigned classes = loom::AnyScalar) {
  if (!operand.type.isVector(classes))
    p.fail(*operand.token, Diag::TypeMismatch, operand.token->name(), operand.type.str(),
           describeVector(classes));
}

/// Checks that the written result type is the one that the operands imply.
inline void demandResult(Parser &p, const LoomType &written, const LoomType &implied) {
  p.demand(written == implied, "the result type " + implied.str(), written);
}

inline void demandCombines(Parser &p, loom::Combiner kind, const LoomType &type) {
  unsigned classes = loom::combinesFloats(kind) ? loom::Float : loom::Integer | loom::Address;
  p.demand(type.isScalar(classes) || type.isVector(classes),
           describeClasses(classes) + " for '" + stringifyEnum(kind) + "'", type);
}

} // namespace hrx
