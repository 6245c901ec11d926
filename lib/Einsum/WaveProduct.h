// How one wave multiplies its share of two tiles in LDS. This is the only part of a plan that
// depends on the chip, and templates leave that choice to the compiler.
//
// A wave holds its sums as blocks of 16x16. Of each block, a lane holds `held` rows of the column
// `lane % 16`, whether a matrix instruction or the lane itself computes them.
#pragma once

#include "Tile.h"

namespace hrx::einsum {

inline constexpr int64_t blockSide = 16;

class WaveProduct {
public:
  /// Writes the templates, and what the kernel needs to know of this wave. `rhs` has a row for each
  /// column of the product.
  WaveProduct(KernelWriter &kernel, const Tile &lhs, const Tile &rhs, int64_t workgroupSize,
              int64_t wavesAcross);

  std::string sumsType() const;
  /// `sums` with the product of the tiles added.
  Value accumulate(const Value &sums) const;
  /// The row, within the tile, of element `element` of the blocks that are `down` blocks down.
  Value rowOf(const Value &down, const Value &element) const;
  Value columnOf(const Value &across) const;

  /// The wave's blocks down and across, and a lane's elements of each.
  Value blocksDown, held;
  int64_t blocksAcross;

private:
  std::string signature() const;
  void writeUnitTemplates() const;
  void writeOnMatrixUnit() const;
  void writeInRegisters() const;
  Value forEachBlock(Writer &writer, const Value &sums,
                     const std::function<Value(Value down)> &loadLeft,
                     const std::function<Value(Value left, Value across, Value sum)> &add) const;

  KernelWriter &kernel;
  const Tile &lhs, &rhs;
  Value payload, rowStep, waveRow, waveColumn, laneRow, laneColumn;
};

} // namespace hrx::einsum
