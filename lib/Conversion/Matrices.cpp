// Fragments become each lane's own accesses, and products matrix instructions.
#include "CrossLane.h"
#include "MatrixForms.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERMATRICES
#include "hrx/Conversions.h.inc"

using loom::FragmentRole;

static bool isInput(FragmentRole role) {
  return role == FragmentRole::Lhs || role == FragmentRole::Rhs;
}

static Type elementOf(Value payload) { return getElementTypeOrSelf(payload); }

/// The value that a payload takes its layout from, one step back; null at the end of the trail.
static Value predecessor(Value payload) {
  if (auto argument = dyn_cast<BlockArgument>(payload)) {
    auto whileLoop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
    if (whileLoop && argument.getOwner() == whileLoop.getAfterBody())
      return whileLoop.getConditionOp().getArgs()[argument.getArgNumber()];
    auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    return loop ? loop.getTiedLoopInit(argument)->get() : Value();
  }
  unsigned position = cast<OpResult>(payload).getResultNumber();
  return TypeSwitch<Operation *, Value>(payload.getDefiningOp())
      .Case([&](scf::ForOp loop) { return loop.getYieldedValues()[position]; })
      .Case([&](scf::WhileOp loop) { return loop.getConditionOp().getArgs()[position]; })
      .Case([&](scf::IfOp branch) {
        Value first = branch.thenYield().getOperand(position);
        return first.getDefiningOp<arith::ConstantOp>() ? branch.elseYield().getOperand(position)
                                                        : first;
      })
      .Case([&](arith::SelectOp choice) {
        Value first = choice.getTrueValue();
        return first.getDefiningOp<arith::ConstantOp>() ? choice.getFalseValue() : first;
      })
      .Default(Value());
}

namespace {
/// What the op that made a payload a fragment says of it.
struct Declaration {
  std::optional<FragmentRole> role;
  /// In Loom's spelling; an unsigned format starts with `u`.
  std::string format;
};

class MatrixLowering {
public:
  MatrixLowering(loom::KernelOp kernel, const Chip &chip)
      : kernel(kernel), chip(chip), b(kernel), wave(b, chip, *kernel.getSubgroupSize()) {}

  LogicalResult run() {
    // Products and repacks look back at the ops that declare their operands, so those stay for now.
    SmallVector<Operation *> ops =
        collect<loom::FragmentOp, loom::FragmentLoadOp, loom::FragmentStoreOp,
                loom::FragmentRepackOp, loom::MmaOp>(kernel);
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
    for (auto [op, result] : llvm::reverse(llvm::zip(ops, results)))
      replaceOp(op, result ? ValueRange(result) : ValueRange());
    return success();
  }

private:
  static Declaration declarationOf(Value payload) {
    Declaration declaration{.format = loom::spellType(elementOf(payload))};
    for (Value value = payload; value && !declaration.role; value = predecessor(value))
      if (Operation *op = value.getDefiningOp())
        TypeSwitch<Operation *>(op)
            .Case([&](loom::MmaOp) { declaration.role = FragmentRole::Result; })
            .Case([&](loom::FragmentRepackOp repack) { declaration.role = repack.getRole(); })
            .Case(
                [&](loom::FragmentLoadOp load) { declaration = {load.getRole(), formatOf(load)}; })
            .Case([&](loom::FragmentOp fragment) {
              declaration = {fragment.getRole(), formatOf(fragment)};
            });
    return declaration;
  }

  static std::string formatOf(loom::FragmentOp fragment) {
    auto schema =
        fragment.getSchema() ? fragment.getSchema().getDefiningOp<loom::SchemaOp>() : nullptr;
    auto format = schema ? schema.getParameters().getAs<StringAttr>("element_format") : nullptr;
    return format ? format.str() : loom::spellType(elementOf(fragment));
  }

  /// Integer inputs are packed into words as they are loaded; all else is converted.
  static std::string formatOf(loom::FragmentLoadOp load) {
    bool isPacked = isInput(load.getRole()) && isa<IntegerType>(elementOf(load));
    return loom::spellType(isPacked ? load.getStored() : elementOf(load));
  }

  static std::string signless(StringRef format) {
    return format.starts_with("u") ? "i" + format.drop_front().str() : format.str();
  }

  const MatrixForm *findForm(function_ref<bool(const MatrixForm &)> suits) const {
    for (const MatrixForm &form : matrixForms)
      if (form.unit == chip.family.matrixUnit && form.waveSize == wave.waveSize && suits(form))
        return &form;
    return nullptr;
  }

  /// Inputs narrower than 16 bits travel packed in words.
  Type payloadType(const MatrixForm &form, FragmentRole role, Type element) {
    const LaneLayout &layout = isInput(role) ? form.inputs : form.results;
    int64_t packedBits = form.input == "i8" ? 8 : form.input == "i4" ? 4 : 0;
    if (isInput(role) && packedBits != 0)
      return VectorType::get(layout.elements * packedBits / 32, b.getI32Type());
    return VectorType::get(layout.elements * layout.spacing, element);
  }

  LogicalResult checkPayload(const MatrixForm &form, FragmentRole role, Type payload) {
    Type needed = payloadType(form, role, getElementTypeOrSelf(payload));
    if (payload == needed)
      return success();
    return report(b.getLoc(), Diag::FragmentPayload, chip.name, wave.waveSize, stringifyEnum(role),
                  loom::spellType(needed), loom::spellType(payload));
  }

  /// The layout of a fragment op's matrix in `role`, once its shape and payload are checked.
  template <typename Op>
  FailureOr<LaneLayout> layoutOf(Op op, FragmentRole role, StringRef format, Type payload) {
    std::optional<int64_t> rows = loom::integerValue(op.getRows());
    std::optional<int64_t> columns = loom::integerValue(op.getColumns());
    if (!rows || !columns)
      return report(b.getLoc(), Diag::NotConstant, "a fragment's shape");
    if (isInput(role) && format == "i32")
      return report(b.getLoc(), Diag::MissingSchema);
    const MatrixForm *form = findForm([&](const MatrixForm &each) {
      return (isInput(role) ? each.input : each.accumulator) == signless(format) &&
             rows == (role == FragmentRole::Rhs ? each.k : matrixSide) &&
             columns == (role == FragmentRole::Lhs ? each.k : matrixSide);
    });
    if (!form)
      return report(b.getLoc(), Diag::FragmentShape, chip.name, stringifyEnum(role), *rows,
                    *columns, format);
    if (failed(checkPayload(*form, role, payload)))
      return failure();
    return isInput(role) ? form->inputs : form->results;
  }

  FailureOr<Value> lower(loom::FragmentOp op) {
    if (failed(layoutOf(op, op.getRole(), formatOf(op), op.getType())))
      return failure();
    return Value(op.getPayload());
  }

  Value laneId() { return b.make<loom::QueryOp>(loom::QueryKind::LaneId); }
  Value laneInGroup() { return b.mask(laneId(), matrixSide - 1); }
  Value laneGroup() { return b.shiftRight(laneId(), llvm::Log2_64(matrixSide)); }

  /// The address of this lane's first element, and the elements from each to the next.
  template <typename Op> std::pair<Value, Value> laneShare(Op op, const LaneLayout &layout) {
    Value across = op.getColumnStride(), along = op.getRowStride();
    if (op.getRole() == FragmentRole::Lhs)
      std::swap(across, along);
    Value elements =
        b.add(b.mul(laneInGroup(), across), b.mul(b.mul(laneGroup(), layout.perGroup), along));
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
    FailureOr<LaneLayout> layout = layoutOf(op, op.getRole(), formatOf(op), op.getType());
    if (failed(layout))
      return failure();
    auto [address, step] = laneShare(op, *layout);
    FailureOr<Value> elements =
        b.make<loom::LoadOp>(VectorType::get(layout->elements, op.getStored()), address, step,
                             bytesOf(op.getStored()))
            .getResult();
    if (formatOf(op) != loom::spellType(op.getStored()) &&
        failed(elements = convert(*elements, elementOf(op))))
      return failure();
    return spread(*elements, *layout, op.getType());
  }

  FailureOr<Value> lower(loom::FragmentStoreOp op) {
    Value payload = op.getPayload();
    FailureOr<LaneLayout> layout =
        layoutOf(op, op.getRole(), loom::spellType(elementOf(payload)), payload.getType());
    FailureOr<Value> elements;
    if (failed(layout) || failed(elements = convert(gather(payload, *layout), op.getStored())))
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
    if (layout.perGroup == 0)
      return b.lanes(elements);
    unsigned groups = wave.waveSize / matrixSide;
    SmallVector<SmallVector<Value>, 0> fromPeer{b.lanes(elements)};
    for (unsigned peer : llvm::seq(1U, groups))
      fromPeer.push_back(b.lanes(wave.fromXorLane(elements, peer * matrixSide)));
    SmallVector<Value> line(layout.elements * groups);
    for (unsigned holder : llvm::seq(groups))
      for (int64_t element : llvm::seq(layout.elements))
        line[layout.perElement * element + layout.perGroup * holder] =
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
    Declaration source = declarationOf(op.getPayload());
    FragmentRole from = source.role.value_or(FragmentRole::Result);
    if (isa<IntegerType>(elementOf(op)) && (isInput(from) || isInput(op.getRole())))
      return report(b.getLoc(), Diag::NotBuiltYet, "repacking an integer fragment");
    FailureOr<LaneLayout> before = layoutOf(op, from, source.format, op.getPayload().getType()),
                          after;
    FailureOr<Value> elements;
    if (failed(before) ||
        failed(after = layoutOf(op, op.getRole(), loom::spellType(elementOf(op)), op.getType())) ||
        failed(elements = convert(gather(op.getPayload(), *before), elementOf(op))))
      return failure();

    SmallVector<Value> line = wholeLine(*elements, *before);
    if ((from == FragmentRole::Lhs) != (op.getRole() == FragmentRole::Lhs)) {
      if (int64_t(line.size()) != matrixSide)
        return report(b.getLoc(), Diag::NotBuiltYet, "repacking a fragment that is not square");
      transpose(line);
    }
    int64_t groups = after->perGroup == 0 ? 1 : wave.waveSize / matrixSide;
    auto own = llvm::map_to_vector(llvm::seq(after->elements), [&](int64_t element) {
      return pick(laneGroup(), llvm::map_to_vector(llvm::seq(groups), [&](int64_t group) {
                    return line[after->perElement * element + after->perGroup * group];
                  }));
    });
    return spread(b.fromLanes(VectorType::get(after->elements, elementOf(op)), own), *after,
                  op.getType());
  }

  FailureOr<Value> lower(loom::MmaOp op) {
    Declaration lhs = declarationOf(op.getLhs()), rhs = declarationOf(op.getRhs());
    for (auto [given, needed] :
         {std::pair(lhs.role, FragmentRole::Lhs), std::pair(rhs.role, FragmentRole::Rhs)})
      if (given && given != needed)
        return report(b.getLoc(), Diag::FragmentRoleMismatch, stringifyEnum(*given),
                      stringifyEnum(needed));
    if (lhs.format == "i32" || rhs.format == "i32")
      return report(b.getLoc(), Diag::MissingSchema);
    std::string accumulator = loom::spellType(elementOf(op));
    const MatrixForm *form = findForm([&](const MatrixForm &each) {
      return each.input == signless(lhs.format) && each.input == signless(rhs.format) &&
             each.accumulator == accumulator;
    });
    if (!form)
      return report(b.getLoc(), Diag::ChipLacks, chip.name,
                    llvm::formatv("matrix product of {0} and {1} into {2}", lhs.format, rhs.format,
                                  accumulator));
    if (failed(checkPayload(*form, FragmentRole::Lhs, op.getLhs().getType())) ||
        failed(checkPayload(*form, FragmentRole::Rhs, op.getRhs().getType())) ||
        failed(checkPayload(*form, FragmentRole::Init, op.getType())))
      return failure();

    // The intrinsics take bf16 as its bits.
    auto asOperand = [&](Value payload) {
      return elementOf(payload).isBF16()
                 ? b.reinterpret(payload, loom::withElement(payload.getType(), b.getI16Type()))
                 : payload;
    };
    Value left = asOperand(op.getLhs()), right = asOperand(op.getRhs()),
          init = asOperand(op.getInit());
    SmallVector<Value> operands{left, right, init};
    if (isa<IntegerType>(elementOf(op)))
      operands = {truthValue(b, lhs.format[0] == 'i'),
                  left,
                  truthValue(b, rhs.format[0] == 'i'),
                  right,
                  init,
                  truthValue(b, op.getSaturate())};
    else if (form->results.spacing != 1)
      operands.push_back(/*inHighHalves=*/truthValue(b, false));
    return b.reinterpret(amdgcn(b, form->intrinsic, init.getType(), operands), op.getType());
  }

  loom::KernelOp kernel;
  const Chip &chip;
  Emitter b;
  CrossLane wave;
};

struct LowerMatricesPass : KernelPass<impl::LowerMatricesBase<LowerMatricesPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    return MatrixLowering(kernel, chip).run();
  }
};
} // namespace

} // namespace hrx
