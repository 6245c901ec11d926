// Fragments become each lane's own accesses, and products matrix instructions.
#include "FragmentRules.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERMATRICES
#include "hrx/Conversions.h.inc"

using loom::FragmentRole;

static Type elementOf(Value payload) { return getElementTypeOrSelf(payload); }

/// An lhs is treated as its transpose, so that the rows of both inputs run along K.
static LaneLayout upright(const LaneLayout &layout, FragmentRole role) {
  return role == FragmentRole::Lhs ? layout.transposed() : layout;
}

namespace {
class MatrixLowering {
public:
  MatrixLowering(loom::KernelOp kernel, const Chip &chip)
      : kernel(kernel), chip(chip), b(kernel), instructions(createInstructions(kernel, chip, b)),
        waveSize(*kernel.getSubgroupSize()), rules(kernel, chip, b) {}

  LogicalResult run() {
    // Products and repacks look back at the ops that declare their operands, so those stay for now.
    SmallVector<Operation *> ops =
        collect<loom::FragmentOp, loom::FragmentLoadOp, loom::FragmentStoreOp,
                loom::FragmentRepackOp, loom::MmaOp>(kernel);
    Operation *misled = rules.findMisledOp();
    SmallVector<Value> results;
    for (Operation *op : ops) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      FailureOr<Value> result =
          TypeSwitch<Operation *, FailureOr<Value>>(op)
              .Case<loom::FragmentOp, loom::FragmentLoadOp, loom::FragmentStoreOp,
                    loom::FragmentRepackOp, loom::MmaOp>(
                  [&](auto matrixOp) { return lower(matrixOp); });
      if (failed(result))
        return failure();
      results.push_back(*result);
    }
    if (misled)
      return report(misled->getLoc(), Diag::MovedFragments, chip.name, rules.originalChip()->name);
    for (auto [op, result] : llvm::reverse(llvm::zip(ops, results)))
      replaceOp(op, result ? ValueRange(result) : ValueRange());
    return success();
  }

private:
  FailureOr<Value> lower(loom::FragmentOp op) {
    if (schemaWord(op, "payload_packing") == "big_endian_nibbles")
      return report(b.getLoc(), Diag::NotBuiltYet, "a fragment of big-endian nibbles");
    if (failed(rules.layoutOf(op, op.getRole(), formatOf(op), op.getType())))
      return failure();
    return Value(op.getPayload());
  }

  Value laneId() { return b.make<loom::QueryOp>(loom::QueryKind::LaneId); }

  /// The position of this lane's first element. Bits of the lane's number that stay next to each
  /// other are moved together.
  Value firstPosition(const LaneLayout::Axis &axis) {
    unsigned laneBits = llvm::Log2_32(waveSize);
    auto weight = [&](unsigned bit) { return axis.position(1 << bit, 0); };
    Value position;
    for (unsigned low = 0, end = 1; low < laneBits; low = end++) {
      if (weight(low) == 0)
        continue;
      while (end < laneBits && weight(end) == 2 * weight(end - 1))
        ++end;
      Value field = b.shiftRight(laneId(), low);
      Value term =
          b.mul(end == laneBits ? field : b.mask(field, (1 << (end - low)) - 1), weight(low));
      position = position ? b.add(position, term) : term;
    }
    return position ? position : b.i64(0);
  }

  /// Where this lane's elements lie in memory, as runs of equal length.
  struct Share {
    SmallVector<Value, 1> runStarts;
    /// The elements from each of a run to the next.
    Value step;
  };

  template <typename Op> Share laneShare(Op op, const LaneLayout &given) {
    LaneLayout layout = upright(given, op.getRole());
    Value across = op.getColumnStride(), down = op.getRowStride();
    if (op.getRole() == FragmentRole::Lhs)
      std::swap(across, down);
    auto advance = [&](Value address, Value elements) -> Value {
      return b.make<loom::AdvanceOp>(address, b.mul(elements, bytesOf(op.getStored())));
    };
    auto distanceTo = [&](int64_t element) {
      return b.add(b.mul(down, layout.rows.position(0, element)),
                   b.mul(across, layout.columns.position(0, element)));
    };
    Value column = b.mul(firstPosition(layout.columns), across);
    Value first = advance(op.getOrigin(), b.add(column, b.mul(firstPosition(layout.rows), down)));
    Share share{{first}, distanceTo(1)};
    for (int64_t run = layout.runLength(), start = run; start < layout.elements(); start += run)
      share.runStarts.push_back(advance(first, distanceTo(start)));
    return share;
  }

  /// One lane of the result for each element.
  Value loadShare(loom::FragmentLoadOp op, const LaneLayout &layout, Type element) {
    Share share = laneShare(op, layout);
    Type type = VectorType::get(layout.runLength(), element);
    auto runs = llvm::map_to_vector(share.runStarts, [&](Value start) -> Value {
      return b.make<loom::LoadOp>(type, start, share.step, bytesOf(element));
    });
    if (runs.size() == 1)
      return runs.front();
    SmallVector<Value> lanes;
    for (Value run : runs)
      lanes.append(b.lanes(run));
    return b.fromLanes(VectorType::get(layout.elements(), element), lanes);
  }

  static int64_t bytesOf(Type element) { return element.getIntOrFloatBitWidth() / 8; }

  FailureOr<Value> convert(Value elements, Type to) {
    Type from = elementOf(elements);
    if (isa<FloatType>(from) && isa<FloatType>(to))
      return b.convertFloat(elements, to);
    if (from == to)
      return elements;
    return report(b.getLoc(), Diag::NotBuiltYet,
                  "converting a fragment from " + loom::spellType(from) + " to " +
                      loom::spellType(to));
  }

  /// From one lane for each element to the payload, and back.
  Value spread(Value elements, const LaneLayout &layout, Type payload) {
    if (layout.spacing == 1)
      return b.reinterpret(elements, payload);
    auto positions = llvm::map_to_vector(llvm::seq(loom::laneCount(payload)), [&](int64_t lane) {
      return lane % layout.spacing == 0 ? lane / layout.spacing : layout.elements();
    });
    return b.shuffle(elements, b.floating(elements.getType(), 0), positions);
  }

  Value gather(Value payload, const LaneLayout &layout) {
    if (layout.spacing == 1)
      return payload;
    return b.shuffle(payload, payload,
                     llvm::map_to_vector(llvm::seq(layout.elements()), [&](int64_t element) {
                       return element * layout.spacing;
                     }));
  }

  FailureOr<Value> lower(loom::FragmentLoadOp op) {
    FailureOr<LaneLayout> layout = rules.layoutOf(op, op.getRole(), formatOf(op), op.getType());
    if (failed(layout))
      return failure();
    bool isFloat8 = isa<Float8E4M3FNType, Float8E5M2Type>(op.getStored());
    FailureOr<Value> elements = loadShare(op, *layout, isFloat8 ? b.getI8Type() : op.getStored());
    if (isFloat8 && isa<FloatType>(elementOf(op)))
      elements = b.make<loom::Float8ExtendOp>(VectorType::get(layout->elements(), b.getF32Type()),
                                              isa<Float8E5M2Type>(op.getStored())
                                                  ? loom::Float8Format::E5M2
                                                  : loom::Float8Format::E4M3,
                                              *elements)
                     .getResult();
    if (formatOf(op) != loom::spellType(op.getStored()) &&
        failed(elements = convert(*elements, elementOf(op))))
      return failure();
    return spread(*elements, *layout, op.getType());
  }

  FailureOr<Value> lower(loom::FragmentStoreOp op) {
    Value payload = op.getPayload();
    FailureOr<LaneLayout> layout =
        rules.layoutOf(op, op.getRole(), loom::spellType(elementOf(payload)), payload.getType());
    FailureOr<Value> elements;
    if (failed(layout) || failed(rules.checkRole(payload, op.getRole(), *layout)) ||
        failed(elements = convert(gather(payload, *layout), op.getStored())))
      return failure();
    Share share = laneShare(op, *layout);
    int64_t run = layout->runLength();
    for (auto [number, start] : llvm::enumerate(share.runStarts))
      b.make<loom::StoreOp>(b.slice(*elements, int64_t(number) * run, run), start, share.step,
                            bytesOf(op.getStored()));
    return Value();
  }

  /// Picks `options[number]`.
  Value pick(Value number, ArrayRef<Value> options) {
    Value picked = options.front();
    for (auto [position, option] : llvm::drop_begin(llvm::enumerate(options)))
      picked =
          b.select(b.compare(arith::CmpIPredicate::eq, number, int64_t(position)), option, picked);
    return picked;
  }

  /// Where each column has a lane of its own, a group is a run of lanes with one for each column.
  Value laneGroup(const LaneLayout &layout) {
    return b.shiftRight(laneId(), llvm::Log2_64(layout.columns.size()));
  }

  /// All the rows of this lane's column.
  SmallVector<Value> wholeColumn(Value elements, const LaneLayout &layout) {
    int64_t width = layout.columns.size();
    int64_t groups = layout.rows.ignoresLane() ? 1 : waveSize / width;
    SmallVector<SmallVector<Value>, 0> fromPeer{b.lanes(elements)};
    for (int64_t peer : llvm::seq<int64_t>(1, groups))
      fromPeer.push_back(b.lanes(instructions->fromXorLane(elements, peer * width)));
    SmallVector<Value> column(layout.rows.size());
    for (int64_t holder : llvm::seq(groups))
      for (int64_t element : llvm::seq(layout.elements()))
        column[layout.rows.position(holder * width, element)] =
            pick(laneGroup(layout), llvm::map_to_vector(llvm::seq(groups), [&](int64_t own) {
                   return fromPeer[own ^ holder][element];
                 }));
    return column;
  }

  /// The inverse of `wholeColumn`.
  Value ownRows(ArrayRef<Value> column, const LaneLayout &layout) {
    int64_t width = layout.columns.size();
    int64_t groups = layout.rows.ignoresLane() ? 1 : waveSize / width;
    auto own = llvm::map_to_vector(llvm::seq(layout.elements()), [&](int64_t element) {
      return pick(laneGroup(layout), llvm::map_to_vector(llvm::seq(groups), [&](int64_t group) {
                    return column[layout.rows.position(group * width, element)];
                  }));
    });
    return b.fromLanes(VectorType::get(layout.elements(), column.front().getType()), own);
  }

  /// Swaps the rows and columns of a square, by exchanging ever smaller blocks.
  void transpose(MutableArrayRef<Value> column) {
    auto side = int64_t(column.size());
    for (int64_t block = side / 2; block != 0; block /= 2) {
      Value isSecond = b.compare(arith::CmpIPredicate::ne, b.mask(laneId(), block), 0);
      for (int64_t first : llvm::seq(side)) {
        if (first & block)
          continue;
        Value &low = column[first], &high = column[first + block];
        Value received = instructions->fromXorLane(b.select(isSecond, low, high), block);
        low = b.select(isSecond, received, low);
        high = b.select(isSecond, high, received);
      }
    }
  }

  FailureOr<Value> lower(loom::FragmentRepackOp op) {
    FailureOr<Declaration> source = rules.describe(op.getPayload(), FragmentRole::Result);
    if (failed(source))
      return failure();
    FragmentRole from = isInput(source->role) ? source->role : FragmentRole::Result;
    if (isa<IntegerType>(elementOf(op)) && (isInput(from) || isInput(op.getRole())))
      return report(b.getLoc(), Diag::NotBuiltYet, "repacking an integer fragment");
    FailureOr<LaneLayout> before =
        rules.layoutOf(op, from, source->format, op.getPayload().getType());
    FailureOr<LaneLayout> after;
    FailureOr<Value> elements;
    if (failed(before) || failed(rules.checkRole(op.getPayload(), from, *before)) ||
        failed(after = rules.layoutOf(op, op.getRole(), loom::spellType(elementOf(op)),
                                      op.getType())) ||
        failed(elements = convert(gather(op.getPayload(), *before), elementOf(op))))
      return failure();

    if (*before == *after)
      return spread(*elements, *after, op.getType());
    LaneLayout held = upright(*before, from), wanted = upright(*after, op.getRole());
    if (!held.columns.followsLane() || held.columns != wanted.columns)
      return report(b.getLoc(), Diag::NotBuiltYet, "repacking between these two layouts");
    SmallVector<Value> column = wholeColumn(*elements, held);
    if ((from == FragmentRole::Lhs) != (op.getRole() == FragmentRole::Lhs))
      transpose(column);
    return spread(ownRows(column, wanted), *after, op.getType());
  }

  FailureOr<Value> lower(loom::MmaOp op) {
    FailureOr<FragmentRules::Product> product = rules.productFor(op);
    if (failed(product))
      return failure();
    const auto &[form, lhsFormat, rhsFormat] = *product;
    return instructions->multiply(*form, {op.getLhs(), ElementFormat::named(lhsFormat)},
                                  {op.getRhs(), ElementFormat::named(rhsFormat)}, op.getInit(),
                                  op.getSaturate());
  }

  loom::KernelOp kernel;
  const Chip &chip;
  Emitter b;
  std::unique_ptr<InstructionSet> instructions;
  const unsigned waveSize;
  FragmentRules rules;
};

struct LowerMatricesPass : KernelPass<impl::LowerMatricesBase<LowerMatricesPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    return MatrixLowering(kernel, chip).run();
  }
};
} // namespace

} // namespace hrx
