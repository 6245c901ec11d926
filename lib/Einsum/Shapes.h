// The shapes of kernel that can compute a step. Each has a file of its own.
#pragma once

#include "KernelWriter.h"

namespace hrx::einsum {

struct Shape {
  bool (*suits)(const Step &step);
  /// Into how many parts the reduction should be cut, to give a GPU enough to do at once.
  int64_t (*usefulParts)(const Step &step);
  Status (*write)(KernelWriter &kernel);
  /// Whether the partial results for one element should be neighbours.
  bool keepsPartsTogether = false;
};

extern const Shape matrixProduct;
extern const Shape transposition;
extern const Shape waveReduction;
/// These two suit every step.
extern const Shape vectorMap;
extern const Shape naiveMap;

} // namespace hrx::einsum
