// Positions in a vector of any rank, whose lanes lie in row-major order on one axis.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

namespace hrx {

using Coordinates = SmallVector<int64_t>;

/// Sizes are computed from literals and `loom.size`s, so specialisation has folded them.
inline int64_t sizeOf(Value size) { return loom::integerValue(size).value_or(0); }

inline Coordinates sizesOf(ValueRange sizes) { return llvm::map_to_vector(sizes, sizeOf); }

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

inline int64_t positionAt(ArrayRef<int64_t> coordinates, ArrayRef<int64_t> strides) {
  return std::inner_product(coordinates.begin(), coordinates.end(), strides.begin(), int64_t(0));
}

} // namespace hrx
