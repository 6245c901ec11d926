// Fragments become each lane's own accesses, and products matrix instructions.
#include "CrossLane.h"
#include "FragmentRules.h"
#include "MatrixProduct.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERMATRICES
#include "hrx/Conversions.h.inc"

using loom::FragmentRole;

static Type elementOf(Value payload) { return getElementTypeOrSelf(payload); }

namespace {
class MatrixLowering {
public:
  MatrixLowering(loom::KernelOp kernel, const Chip &chip)
      : kernel(kernel), chip(chip), b(kernel), wave(b, chip, *kernel.getSubgroupSize()),
        rules(kernel, chip, b) {}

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
  Value laneInGroup() { return b.mask(laneId(), matrixSide - 1); }
  Value laneGroup() { return b.shiftRight(laneId(), llvm::Log2_64(matrixSide)); }

  /// The position of this lane's first element.
  Value groupStart(const LaneLayout &layout) {
    if (wave.waveSize == 32 || layout.perHighBit == 2 * layout.perLowBit)
      return b.mul(laneGroup(), layout.perLowBit);
    return b.add(b.mul(b.mask(laneGroup(), 1), layout.perLowBit),
                 b.mul(b.shiftRight(laneGroup(), 1), layout.perHighBit));
  }

  /// The address of this lane's first element, and the elements from each to the next.
  template <typename Op> std::pair<Value, Value> laneShare(Op op, const LaneLayout &layout) {
    Value across = op.getColumnStride(), along = op.getRowStride();
    if (op.getRole() == FragmentRole::Lhs)
      std::swap(across, along);
    Value elements = b.add(b.mul(laneInGroup(), across), b.mul(groupStart(layout), along));
    return {b.make<loom::AdvanceOp>(op.getOrigin(), b.mul(elements, bytesOf(op.getStored()))),
            b.mul(along, layout.perElement)};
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
      return lane % layout.spacing == 0 ? lane / layout.spacing : layout.elements;
    });
    return b.shuffle(elements, b.floating(elements.getType(), 0), positions);
  }

  Value gather(Value payload, const LaneLayout &layout) {
    if (layout.spacing == 1)
      return payload;
    return b.shuffle(payload, payload,
                     llvm::map_to_vector(llvm::seq(layout.elements), [&](int64_t element) {
                       return element * layout.spacing;
                     }));
  }

  FailureOr<Value> lower(loom::FragmentLoadOp op) {
    FailureOr<LaneLayout> layout = rules.layoutOf(op, op.getRole(), formatOf(op), op.getType());
    if (failed(layout))
      return failure();
    auto [address, step] = laneShare(op, *layout);
    bool isFloat8 = isa<Float8E4M3FNType, Float8E5M2Type>(op.getStored());
    auto loaded =
        VectorType::get(layout->elements, isFloat8 ? Type(b.getI8Type()) : op.getStored());
    FailureOr<Value> elements =
        b.make<loom::LoadOp>(loaded, address, step, bytesOf(op.getStored())).getResult();
    if (isFloat8 && isa<FloatType>(elementOf(op)))
      elements = b.make<loom::Float8ExtendOp>(loaded.clone(b.getF32Type()),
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
    auto [address, step] = laneShare(op, *layout);
    b.make<loom::StoreOp>(*elements, address, step, bytesOf(op.getStored()));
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

  /// All the positions along a layout's own axis, for this lane's position across it.
  SmallVector<Value> wholeLine(Value elements, const LaneLayout &layout) {
    if (layout.perLowBit == 0)
      return b.lanes(elements);
    unsigned groups = wave.waveSize / matrixSide;
    SmallVector<SmallVector<Value>, 0> fromPeer{b.lanes(elements)};
    for (unsigned peer : llvm::seq(1U, groups))
      fromPeer.push_back(b.lanes(wave.fromXorLane(elements, peer * matrixSide)));
    SmallVector<Value> line(layout.elements * groups);
    for (unsigned holder : llvm::seq(groups))
      for (int64_t element : llvm::seq(layout.elements))
        line[layout.position(element, holder)] =
            pick(laneGroup(), llvm::map_to_vector(llvm::seq(groups), [&](unsigned own) {
                   return fromPeer[own ^ holder][element];
                 }));
    return line;
  }

  /// Swaps the position across with the position along, by exchanging ever smaller blocks.
  void transpose(MutableArrayRef<Value> line) {
    for (int64_t block = matrixSide / 2; block != 0; block /= 2) {
      Value isSecond = b.compare(arith::CmpIPredicate::ne, b.mask(laneId(), block), 0);
      for (int64_t first : llvm::seq(matrixSide)) {
        if (first & block)
          continue;
        Value &low = line[first], &high = line[first + block];
        Value received = wave.fromXorLane(b.select(isSecond, low, high), block);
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

    bool swapsAxes = (from == FragmentRole::Lhs) != (op.getRole() == FragmentRole::Lhs);
    if (!swapsAxes && *before == *after)
      return spread(*elements, *after, op.getType());
    // Only a square has a shape that suits two roles.
    SmallVector<Value> line = wholeLine(*elements, *before);
    if (swapsAxes)
      transpose(line);
    int64_t groups = after->perLowBit == 0 ? 1 : wave.waveSize / matrixSide;
    auto own = llvm::map_to_vector(llvm::seq(after->elements), [&](int64_t element) {
      return pick(laneGroup(), llvm::map_to_vector(llvm::seq(groups), [&](int64_t group) {
                    return line[after->position(element, group)];
                  }));
    });
    return spread(b.fromLanes(VectorType::get(after->elements, elementOf(op)), own), *after,
                  op.getType());
  }

  FailureOr<Value> lower(loom::MmaOp op) {
    FailureOr<FragmentRules::Product> product = rules.productFor(op);
    if (failed(product))
      return failure();
    const auto &[form, lhsFormat, rhsFormat] = *product;
    if (chip.amd().flushesHalfProducts && (form->input == "f16" || form->input == "bf16"))
      return multiplyAsSingles(b, op.getLhs(), op.getRhs(), op.getInit());
    return multiply(b, *form, {op.getLhs(), ElementFormat::named(lhsFormat)},
                    {op.getRhs(), ElementFormat::named(rhsFormat)}, op.getInit(), op.getSaturate());
  }

  loom::KernelOp kernel;
  const Chip &chip;
  Emitter b;
  CrossLane wave;
  FragmentRules rules;
};

struct LowerMatricesPass : KernelPass<impl::LowerMatricesBase<LowerMatricesPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    return MatrixLowering(kernel, chip).run();
  }
};
} // namespace

} // namespace hrx
