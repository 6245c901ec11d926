// A batched matrix product. Each workgroup computes a tile of the output from tiles in LDS.
#include "Shapes.h"
#include "WaveProduct.h"

#include "hrx/Support/Join.h"

#include <algorithm>
#include <bit>

namespace hrx::einsum {

// Below these, most of the smallest tile would be padding.
static constexpr int64_t fewestOutputs = 64, fewestTerms = 4;
static constexpr int64_t smallSide = 64, largeSide = 128;
/// What a tile's row holds of the reduced axes.
static constexpr int64_t depthBytes = 64;
/// Tiles are smaller, and then the sum is split, rather than leave fewer workgroups than this.
static constexpr int64_t wantedWorkgroups = 64;
static constexpr int64_t fewestTilesInPart = 16;

namespace {
/// A step as output[batch, rows, columns] = sum of lhs[batch, rows, depth] * rhs[batch, columns,
/// depth], with the size of its tiles.
struct Product {
  explicit Product(const Step &step);

  int64_t tilesDown() const { return ceilDiv(sizeOf(rows), height); }
  int64_t tilesAcross() const { return ceilDiv(sizeOf(columns), width); }
  int64_t tiles() const { return sizeOf(batch) * tilesDown() * tilesAcross(); }
  int64_t wavesAcross() const { return width >= smallSide ? 2 : 1; }
  int64_t workgroupSize() const {
    return smallestWorkgroup * wavesAcross() * (height == largeSide ? 2 : 1);
  }

  const Tensor *lhs, *rhs;
  Axes batch, rows, columns, depth;
  /// What LDS holds.
  Type staged;
  int64_t height = 0, width = 0, tileDepth = 0;

private:
  void sortAxes(const Step &step);
  void chooseTile();
};
} // namespace

/// A 16-bit type, which matrix units take, only if no factor needs rounding to fit it.
static Type stagedType(const Step &step) {
  Type first = step.inputs.front().type;
  auto fits = [&](const Tensor &input) {
    using enum Unary;
    Unary unary = input.unary;
    return input.type == first &&
           (unary == Identity || unary == Negate || unary == Abs || unary == Relu);
  };
  bool isNarrow = step.compute == Type::F32 && bytesOf(first) == 2;
  return isNarrow && std::ranges::all_of(step.inputs, fits) ? first : step.compute;
}

Product::Product(const Step &step)
    : lhs(&step.inputs.front()), rhs(&step.inputs.back()), staged(stagedType(step)) {
  sortAxes(step);
  chooseTile();
}

void Product::sortAxes(const Step &step) {
  for (const Axis &axis : step.kept)
    (lhs->has(axis) == rhs->has(axis) ? batch : lhs->has(axis) ? rows : columns).push_back(axis);
  // Neighbouring lanes hold neighbouring columns, so those should be the output's fastest.
  std::optional<Axis> fastest = fastestAxis(joined(rows, columns), step.output);
  if (fastest && lhs->has(*fastest)) {
    std::swap(lhs, rhs);
    std::swap(rows, columns);
  }
  auto isFastestInDepth = [&](const Tensor &factor, const Axes &own) {
    std::optional<Axis> axis = fastestAxis(joined(own, step.reduced), factor);
    return axis && !step.output.has(*axis);
  };
  bool lhsFollowsDepth = isFastestInDepth(*lhs, rows);
  depth = step.arrange(step.reduced, lhsFollowsDepth ? *lhs : *rhs);
  rows = step.arrange(rows, lhsFollowsDepth ? step.output : *lhs);
  columns = step.arrange(columns, isFastestInDepth(*rhs, columns) ? step.output : *rhs);
  batch = step.arrange(batch, step.output);
}

void Product::chooseTile() {
  auto fit = [](const Axes &axes, int64_t least, int64_t most) {
    return std::clamp<int64_t>(std::bit_ceil<uint64_t>(sizeOf(axes)), least, most);
  };
  // f64 sums would not fit in the registers of a large tile.
  for (int64_t side : {staged == Type::F64 ? smallSide : largeSide, smallSide}) {
    // Two waves of 32 stand one above the other in place of each wave of 64.
    height = fit(rows, 2 * blockSide, side);
    width = fit(columns, blockSide, side);
    if (tiles() >= wantedWorkgroups)
      break;
  }
  tileDepth = fit(depth, bytesOf(staged) == 2 ? 16 : 8, depthBytes / bytesOf(staged));
}

static bool isProduct(const Step &step) {
  if (!step.isSumOfProducts() || step.inputs.size() != 2 || sizeOf(step.kept) == 0 ||
      sizeOf(step.reduced) < fewestTerms)
    return false;
  Product product(step);
  return !product.rows.empty() && !product.columns.empty() &&
         sizeOf(product.rows) * sizeOf(product.columns) >= fewestOutputs;
}

static int64_t usefulParts(const Step &step) {
  Product product(step);
  return std::max<int64_t>(std::min(sizeOf(product.depth) / product.tileDepth / fewestTilesInPart,
                                    wantedWorkgroups / product.tiles()),
                           1);
}

namespace {
class ProductWriter {
public:
  explicit ProductWriter(KernelWriter &kernel) : kernel(kernel), product(kernel.step) {}

  Status write() {
    placeWorkgroup();
    int64_t size = product.workgroupSize();
    Tile lhs(kernel, *product.lhs, product.rows, product.depth,
             {product.height, product.tileDepth, product.staged}, Tile::Factors, size);
    Tile rhs(kernel, *product.rhs, product.columns, product.depth,
             {product.width, product.tileDepth, product.staged}, Tile::Factors, size);
    WaveProduct wave(kernel, lhs, rhs, size, product.wavesAcross());
    storeSums(wave, sumOverDepth(lhs, rhs, wave));
    auto names = [](const Axes &axes) { return joinText(axes, ",", &Axis::name); };
    return kernel.finish(text(
        "Matrix product: a workgroup computes a {}x{} tile of rows ({}) by columns ({}), from {} "
        "tiles in LDS that are {} deep ({}).",
        product.height, product.width, names(product.rows), names(product.columns),
        nameOf(product.staged), product.tileDepth, names(product.depth)));
  }

private:
  void placeWorkgroup() {
    int64_t across = product.tilesAcross(), inMatrix = product.tilesDown() * across;
    Value workgroup = kernel.launch(product.tiles() * kernel.step.parts(), product.workgroupSize());
    auto [part, number] = kernel.takePart(workgroup, "number", product.tiles(), batch);
    auto [matrix, tile] = kernel.divide("matrix", "tile", number, inMatrix, product.tiles());
    auto [tileRow, tileColumn] = kernel.divide("tile_row", "tile_column", tile, across, inMatrix);
    batch = joined(batch, locate(kernel, product.batch, matrix));
    firstRow = kernel.multiplyAdd("first_row", tileRow, product.height);
    firstColumn = kernel.multiplyAdd("first_column", tileColumn, product.width);
    firstTerm = kernel.multiplyAdd("first_term", part, product.tileDepth);
  }

  Value sumOverDepth(const Tile &lhs, const Tile &rhs, const WaveProduct &wave) {
    int64_t terms = sizeOf(product.depth), distance = product.tileDepth * kernel.step.parts();
    kernel.comment("The next tiles are on their way from memory while these are multiplied.");
    Value lhsBase = offsetIn(kernel, lhs.tensor, batch),
          rhsBase = offsetIn(kernel, rhs.tensor, batch);
    auto fetch = [&](const Value &term) {
      return Values{lhs.fetch(lhsBase, firstRow, term), rhs.fetch(rhsBase, firstColumn, term)};
    };
    auto multiplyTiles = [&](const Value &term, const Values &carried) -> Values {
      lhs.stage(carried[0], term);
      rhs.stage(carried[1], term);
      kernel.barrier();
      if (terms <= distance)
        return {carried[0], carried[1], wave.accumulate(carried[2])};
      Value next = kernel.add("next_term", index(distance), term);
      Values ahead{kernel.fresh("lhs_ahead"), kernel.fresh("rhs_ahead")};
      std::string types = lhs.patchesType() + ", " + rhs.patchesType();
      kernel.region(text("{} = scf.if {} -> ({})", joinText(ahead),
                         kernel.isBelow("has_next", next, terms), types),
                    [&] { kernel.line("scf.yield {} : {}", joinText(fetch(next)), types); });
      kernel.region("else",
                    [&] { kernel.line("scf.yield {}, {} : {}", carried[0], carried[1], types); });
      ahead.push_back(wave.accumulate(carried[2]));
      kernel.barrier();
      return ahead;
    };
    Values first = fetch(firstTerm);
    Value zeros = kernel.let("zeros", "vector.constant 0.0 : {}", wave.sumsType());
    return kernel.loop({.counter = "term",
                        .from = firstTerm,
                        .to = index(std::max(terms, distance)),
                        .step = index(distance),
                        .carried = {{"lhs", first[0], lhs.patchesType()},
                                    {"rhs", first[1], rhs.patchesType()},
                                    {"sums", zeros, wave.sumsType()}}},
                       multiplyTiles)[2];
  }

  /// Runs `contents` with the coordinates of `flat`, unless it is beyond a ragged edge.
  void ifInside(const std::string &name, const Value &flat, const Axes &axes, int64_t tileSize,
                const std::function<void(const Position &)> &contents) {
    bool isRagged = sizeOf(axes) % tileSize != 0;
    kernel.when(isRagged ? kernel.isBelow(name, flat, sizeOf(axes)) : Value(),
                [&] { contents(locate(kernel, axes, flat)); });
  }

  void storeSums(const WaveProduct &wave, const Value &sums) {
    auto storeColumn = [&](const Value &across, const Position &column) {
      kernel.repeat("down", wave.blocksDown, [&](const Value &down) {
        kernel.repeat("element", wave.held, [&](const Value &element) {
          Value row = kernel.add("row", wave.rowOf(down, element), firstRow);
          ifInside("has_row", row, product.rows, product.height, [&](const Position &own) {
            Value sum = kernel.let("sum", "vector.extract {}[{}, {}, {}] : {} -> {}", sums, down,
                                   across, element, wave.sumsType(), nameOf(kernel.step.compute));
            kernel.store(sum, joined(joined(batch, column), own), {});
          });
        });
      });
    };
    kernel.comment("Each lane finishes and stores the sums that it holds.");
    kernel.repeat("across", index(wave.blocksAcross), [&](const Value &across) {
      Value column = kernel.add("column", wave.columnOf(across), firstColumn);
      ifInside("has_column", column, product.columns, product.width,
               [&](const Position &own) { storeColumn(across, own); });
    });
  }

  KernelWriter &kernel;
  const Product product;
  /// With the part, if there is one.
  Position batch;
  Value firstRow, firstColumn, firstTerm;
};
} // namespace

const Shape matrixProduct{
    .suits = isProduct, .usefulParts = usefulParts, .write = [](KernelWriter &kernel) {
      return ProductWriter(kernel).write();
    }};

} // namespace hrx::einsum
