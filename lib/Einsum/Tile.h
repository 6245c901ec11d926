// Copies a tile of a tensor into LDS, with its columns next to each other there.
//
// The tile is cut into patches, and a patch is a few lines that are each one load. Lines lie along
// whichever of the rows and the columns is contiguous in the tensor. If that is the rows, each
// patch is transposed in registers. Fetching and staging are apart so that other work can hide the
// loads' latency.
#pragma once

#include "KernelWriter.h"

namespace hrx::einsum {

struct TileLayout {
  /// The elements from one row to the next. The padding moves each row to other banks.
  int64_t pitch() const;
  std::string viewType() const;

  int64_t height, width;
  Type type;
};

class Tile {
public:
  enum Contents : uint8_t {
    /// Beyond the tensor's edges, its nearest elements.
    AsStored,
    /// After the unary function, and with zeros beyond the last column.
    Factors,
  };

  /// Writes the functions that fetch and stage the tile, and allocates its LDS.
  Tile(KernelWriter &kernel, const Tensor &tensor, Axes rows, Axes columns, TileLayout layout,
       Contents contents, int64_t workgroupSize);

  /// Loads this work-item's patches of the tile at `base` elements from the tensor's start.
  Value fetch(const Value &base, const Value &firstRow, const Value &firstColumn) const;
  void stage(const Value &patches, const Value &firstColumn) const;
  std::string patchesType() const;

  const Tensor &tensor;
  const TileLayout layout;
  Value buffer, view;

private:
  std::pair<Value, Value> corner(Writer &writer, const Value &id, const Value &patch) const;
  std::string functionName(std::string_view verb) const;
  void writeFetch() const;
  void writeStage() const;
  Value toFactors(Writer &writer, Value patch, const Value &column) const;

  KernelWriter &kernel;
  Axes rows, columns;
  Contents contents;
  int64_t workgroupSize;
  bool isTransposed;
  /// Of one patch.
  int64_t lines = 1, lineLength = 1;
  /// For each work-item.
  int64_t patches;
};

} // namespace hrx::einsum
