// A partial evaluator. It copies each kernel in program order, folding as it goes, so a call or
// a loop is expanded with all that is known at that point, and a dead branch is never looked at.
#include "Specialize.h"
#include "CarriedLayouts.h"
#include "Expand/Expand.h"
#include "KeptPromises.h"
#include "LateSizes.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Emitter.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Target/Chip.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace hrx {
#define GEN_PASS_DEF_SPECIALIZE
#include "hrx/Transforms.h.inc"

namespace {
using Values = SmallVector<Value>;

/// What the kernels of a program share.
struct Tally {
  /// Keys already reported.
  llvm::StringSet<> missingConfig;
  int64_t ops = 0;
  bool isPastLimit = false;
};

/// What an op counts as. The back end makes instructions for each lane that it computes or stores.
static int64_t weight(Operation *op) {
  auto extract = dyn_cast<vector::ExtractOp>(op);
  auto insert = dyn_cast<vector::InsertOp>(op);
  if (isa<arith::ConstantOp, loom::CallOp, loom::ApplyOp>(op) || op->getNumRegions() != 0 ||
      (insert && !insert.hasDynamicPosition()))
    return 1;
  bool readsAll = isa<loom::StoreOp>(op) || (extract && extract.hasDynamicPosition());
  int64_t lanes = 1;
  for (Type type : readsAll ? TypeRange(op->getOperands()) : TypeRange(op->getResults()))
    lanes = std::max(lanes, loom::laneCount(type));
  return llvm::divideCeilSigned(lanes, limits::lanesInAnOp);
}

class Specializer {
public:
  Specializer(loom::KernelOp kernel, const Callees &callees, const Configuration &config,
              Tally &tally, KeptPromises::Doubt doubt)
      : kernel(kernel), callees(callees), config(config), tally(tally), facts(kernel),
        kept(facts, doubt), b(kernel.getLoc(), kernel.getContext()) {}

  LogicalResult run() {
    isHostCode = true;
    if (failed(specialize(kernel.getLaunch())) || failed(recordLaunchShape()))
      return failure();
    isHostCode = false;
    return failure(failed(specialize(kernel.getDevice())) || lacksValues);
  }

  LogicalResult runOnProgram(loom::ProgramOp program) {
    isHostCode = isProgram = true;
    return failure(failed(specialize(program.getBody())) || lacksValues);
  }

private:
  LogicalResult specialize(Region &region) {
    Region original;
    original.takeBody(region);
    constants.clear();
    // Ops of the region before have been erased, and new ones may get their addresses.
    facts = Facts(kernel);
    kept.forget();
    IRMapping values;
    mapping = &values;
    entry = &region.emplaceBlock();
    if (failed(copyInto(original.front(), *entry)))
      return failure();
    eraseDeadOps(region);
    return success();
  }

  LogicalResult recordLaunchShape() {
    Operation *shape = kernel.getLaunch().front().getTerminator();
    const ChipLimits &allowed = Chip::namedOrFallback(kernel.getChip()).family.limits;
    SmallVector<int64_t, 3> size, least, most;
    for (unsigned axis : llvm::seq(3)) {
      Value items = shape->getOperand(3 + axis);
      if (!loom::integerValue(items))
        return lacksValues ? success()
                           : report(items.getLoc(), Diag::NotConstant, "the workgroup size");
      size.push_back(
          std::clamp<int64_t>(*loom::integerValue(items), 0, allowed.workgroupItems + 1));
      Fact count = facts.of(shape->getOperand(axis));
      least.push_back(count.min);
      most.push_back(count.max);
      if (int64_t limit = allowed.mostWorkgroups(axis, size.back());
          count.max < 0 || count.min > limit)
        return report(shape->getLoc(), Diag::BadParameter,
                      "the number of workgroups along " + Twine("xyz"[axis]),
                      "from 0 to " + Twine(limit));
    }
    if (int64_t items = llvm::product_of(size); items == 0 || items > allowed.workgroupItems)
      return report(shape->getLoc(), Diag::BadParameter, "a workgroup's size",
                    "from 1 to " + Twine(allowed.workgroupItems) + " work-items");
    kernel.setWorkgroupSize(size);
    kernel.setMinWorkgroups(least);
    kernel.setMaxWorkgroups(most);
    return success();
  }

  /// Whatever follows from a missing value is not worth a message of its own.
  template <typename... Args> LogicalResult fail(Diag diagnostic, const Args &...args) {
    return lacksValues ? failure() : report(b.getLoc(), diagnostic, args...);
  }

  Value mapped(Value value) const { return mapping->lookupOrDefault(value); }
  Values mapped(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return mapped(value); });
  }

  void moveTo(Operation *op) {
    b.setLoc(caller ? CallSiteLoc::get(op->getLoc(), caller) : op->getLoc());
  }

  /// Copies a block's ops to the insertion point, and gives what its terminator yields.
  FailureOr<Values> splice(Block &source, ValueRange arguments) {
    llvm::SaveAndRestore nested(depth, depth + 1);
    if (depth > 2 * limits::nesting)
      return fail(Diag::LimitExceeded, "the depth of calls and regions", 2 * limits::nesting);
    mapping->map(source.getArguments(), arguments);
    if (failed(copyEach(source.without_terminator())))
      return failure();
    return mapped(source.getTerminator()->getOperands());
  }

  LogicalResult copyEach(iterator_range<Block::iterator> ops) {
    for (Operation &op : ops) {
      moveTo(&op);
      if (failed(count(weight(&op))))
        return failure();
      FailureOr<Values> results = copy(&op);
      if (failed(results))
        return failure();
      mapping->map(op.getResults(), *results);
    }
    return success();
  }

  /// Copies the ops that `build` makes in place of `op`, so that they are folded like any others.
  /// They use values that are copies already. `build` gives the one result, if there is one.
  FailureOr<Values> copyBuilt(Operation *op, function_ref<Value(Emitter &)> build) {
    Block built;
    auto name = dyn_cast<NameLoc>(op->getLoc());
    Emitter aside(name ? name.getChildLoc() : op->getLoc(), op->getContext());
    aside.setInsertionPointToEnd(&built);
    Value result = build(aside);
    // Only the result takes the source's name.
    if (result && result.getParentBlock() == &built)
      result.setLoc(op->getLoc());
    IRMapping values;
    llvm::SaveAndRestore inBuilt(mapping, &values);
    if (failed(copyEach(built)))
      return failure();
    return result ? Values{mapped(result)} : Values();
  }

  LogicalResult count(int64_t ops) {
    bool fitsKernel = isProgram || ops <= limits::kernelOps - visited;
    if (fitsKernel && ops <= (isProgram ? limits::commandOps : limits::totalOps) - tally.ops) {
      visited += ops;
      tally.ops += ops;
      return success();
    }
    tally.isPastLimit = true;
    if (isProgram)
      return fail(Diag::LimitExceeded,
                  "the number of ops in all programs after inlining and unrolling",
                  limits::commandOps);
    return fail(Diag::LimitExceeded,
                fitsKernel ? "the number of ops in all kernels after inlining and unrolling"
                           : "the number of ops after inlining and unrolling",
                fitsKernel ? limits::totalOps : limits::kernelOps);
  }

  /// Fills an empty block with a copy of `source`, arguments and terminator included. `incoming`
  /// are the values that the arguments start from.
  LogicalResult copyInto(Block &source, Block &target, ValueRange incoming = {}) {
    OpBuilder::InsertionGuard guard(b);
    for (BlockArgument argument : source.getArguments())
      target.addArgument(carriedType(argument.getType()), argument.getLoc());
    sizeLike(target.getArguments(), incoming);
    facts.enter(target);
    b.setInsertionPointToEnd(&target);
    if (failed(splice(source, target.getArguments())))
      return failure();
    Operation *terminator = b.clone(*source.getTerminator(), *mapping);
    facts.infer(terminator);
    return carryLayouts(terminator);
  }

  FailureOr<Values> copy(Operation *op) {
    if (const Expansion *expansion = findExpansion(op))
      return copyExpanded(op, *expansion);
    if (hasLateResults(op) && op->getNumRegions() == 0 &&
        !isa<loom::CallOp, loom::ApplyOp, loom::CastOp, loom::UndefinedOp>(op))
      return copyLate(op);
    return TypeSwitch<Operation *, FailureOr<Values>>(op)
        .Case([&](arith::ConstantOp constant) { return Values{pooled(constant.getValue())}; })
        .Case([&](scf::IfOp branch) { return copyIf(branch); })
        .Case([&](scf::ForOp loop) { return copyFor(loop); })
        .Case([&](scf::WhileOp loop) { return copyWithRegions(loop); })
        .Case<loom::CallOp, loom::ApplyOp>([&](auto call) { return inlineCall(call); })
        .Case<loom::UnrollOp, loom::DecidedOp, loom::HasLanesOp>([&](auto) { return Values(); })
        .Case([&](loom::SizeOp size) { return copySize(size); })
        .Case([&](loom::CastOp cast) { return Values{mapped(cast.getVector())}; })
        .Case([&](loom::LanesOp lanes) {
          return Values{pooled(loom::laneCount(mapped(lanes.getVector()).getType()))};
        })
        .Case([&](loom::DemandOp demand) -> FailureOr<Values> {
          if (facts.of(mapped(demand.getCondition())).constant() == 1)
            return Values();
          reportUnmet(demand, b.getLoc(), mapped(demand.getSizes()));
          return failure();
        })
        .Case([&](loom::SignatureSizesOp sizes) { return checkSignature(sizes); })
        .Case([&](loom::RequireOp requirement) {
          // A template's conditions chose it, as those of a branch would have.
          if (caller && callStack.back().getFamily())
            noteDecision(requirement.getCondition());
          return caller ? Values() : copyPlain(op);
        })
        .Case([&](loom::AssumeOp assume) { return copyAssume(assume); })
        .Case([&](loom::AssertOp assertion) {
          return loom::integerValue(mapped(assertion.getCondition())) == 1 ? Values()
                                                                           : copyPlain(op);
        })
        .Case([&](loom::LayoutStrideOp stride) {
          return strideOf(mapped(stride.getLayout()), stride);
        })
        .Case([&](loom::AllocaOp alloca) { return copyAlloca(alloca); })
        .Case<loom::LaunchOp, loom::BeginGroupOp, loom::TemporaryOp, loom::ParameterOp>(
            [&](Operation *) -> FailureOr<Values> {
              if (!isProgram)
                return fail(Diag::OnlyInProgram);
              return copyPlain(op);
            })
        .Case([&](loom::ConfigGetOp get) { return copyConfigured(get); })
        .Case([&](loom::UndefinedOp load) {
          report(b.getLoc(), Diag::UndefinedSymbol, "global", load.getGlobal(), load.getHint());
          return passOver(op);
        })
        .Case([&](loom::UnsupportedOp stub) -> FailureOr<Values> {
          if (stub.getOtherChip())
            return fail(Diag::ChipLacks, kernel.getChip().value_or(""), stub.getFeature());
          return fail(stub.getOutOfScope() ? Diag::OutOfScope : Diag::NotBuiltYet,
                      stub.getFeature());
        })
        .Case([&](loom::ConstexprOp identity) -> FailureOr<Values> {
          Value value = mapped(identity.getValue());
          if (!value.getDefiningOp<arith::ConstantOp>() && !facts.of(value).constant())
            return fail(Diag::NotConstant, "the operand of 'constexpr'");
          return mapped(op->getOperands());
        })
        .Case([&](math::RsqrtOp root) { return isProgram ? expand(root) : copyPlain(op); })
        .Case([&](loom::StoreOp store) -> FailureOr<Values> {
          if (mapped(store.getValue()).getDefiningOp<loom::PoisonOp>())
            return fail(Diag::StoredPoison);
          return copyPlain(op);
        })
        .Default([&](Operation *) { return copyPlain(op); });
  }

  Operation *cloneWithSizes(Emitter &aside, Operation *op) {
    Operation *sized = aside.clone(*op, *mapping);
    sizeResults(op, sized, *mapping);
    return sized;
  }

  FailureOr<Values> copyExpanded(Operation *op, const Expansion &expansion) {
    return copyBuilt(op, [&](Emitter &aside) {
      OwningOpRef<Operation *> sized = cloneWithSizes(aside, op);
      return expansion(aside, *sized);
    });
  }

  /// For an op that stays, and whose result gets its size here.
  FailureOr<Values> copyLate(Operation *op) {
    if (auto choice = dyn_cast<arith::SelectOp>(op);
        choice &&
        mapped(choice.getTrueValue()).getType() != mapped(choice.getFalseValue()).getType()) {
      std::optional<int64_t> condition = facts.of(mapped(choice.getCondition())).constant();
      if (!condition)
        return fail(Diag::NotConstant, "this vector's size");
      noteDecision(choice.getCondition());
      return Values{mapped(*condition ? choice.getTrueValue() : choice.getFalseValue())};
    }
    return copyBuilt(op, [&](Emitter &aside) { return cloneWithSizes(aside, op)->getResult(0); });
  }

  FailureOr<Values> copySize(loom::SizeOp op) {
    std::optional<int64_t> size = facts.of(mapped(op.getValue())).constant();
    if (!size)
      return fail(Diag::NotConstant, "this vector's size");
    if (failed(checkSize(b.getLoc(), *size)))
      return failure();
    noteDecision(op.getValue());
    return Values{pooled(*size)};
  }

  FailureOr<Values> copyConfigured(loom::ConfigGetOp get) {
    FailureOr<Values> value =
        copyBuilt(get, [&](Emitter &aside) { return config.build(aside, get); });
    if (failed(value) || !value->empty())
      return value;
    if (tally.missingConfig.insert(get.getKey()).second)
      report(config.declaration(get), Diag::MissingConfig, get.getKey());
    lacksValues = true;
    return copyPlain(get);
  }

  /// Goes on after an error, as if nothing were known of the op's results.
  FailureOr<Values> passOver(Operation *op) {
    lacksValues = true;
    if (++passedOver > limits::reportedErrors || hasLateResults(op))
      return failure();
    return copyPlain(op);
  }

  /// One op for each distinct constant, at the top of the region.
  Value pooled(Attribute value) {
    Value &constant = constants[value];
    if (!constant) {
      OpBuilder top = OpBuilder::atBlockBegin(entry);
      constant = arith::ConstantOp::create(top, b.getLoc(), cast<TypedAttr>(value));
    }
    return constant;
  }

  Value pooled(int64_t value) { return pooled(b.getI64IntegerAttr(value)); }

  Values copyPlain(Operation *op) {
    Operation *copied = b.clone(*op, *mapping);
    copied->setLoc(b.getLoc());
    return simplify(copied);
  }

  /// Floats fold only where that is exact arithmetic on constants; the rest is left to LLVM,
  /// which never sees a program.
  bool isFoldable(Operation *op) const {
    auto isScalar = [](Type type) { return !isa<VectorType, IndexType>(type); };
    if (!llvm::all_of(op->getResultTypes(), isScalar) ||
        !llvm::all_of(op->getOperandTypes(), isScalar))
      return false;
    if (isa<arith::SelectOp>(op) || llvm::none_of(op->getOperandTypes(), llvm::IsaPred<FloatType>))
      return true;
    return (isProgram || !isa<math::MathDialect>(op->getDialect())) &&
           llvm::all_of(op->getOperands(), [](Value value) {
             return isa_and_present<arith::ConstantOp>(value.getDefiningOp());
           });
  }

  /// Gives the values that stand for a new op's results.
  Values simplify(Operation *op) {
    SmallVector<OpFoldResult, 2> folded;
    auto isUsable = [](OpFoldResult result) {
      return isa<Value>(result) || isa<IntegerAttr, FloatAttr>(cast<Attribute>(result));
    };
    if (isFoldable(op) && (isHostCode || !kept.keepsUnfolded(op)) && succeeded(op->fold(folded)) &&
        !folded.empty() && llvm::all_of(folded, isUsable)) {
      op->erase();
      return llvm::map_to_vector(folded, [&](OpFoldResult result) {
        return isa<Value>(result) ? cast<Value>(result) : pooled(cast<Attribute>(result));
      });
    }
    facts.infer(op);
    if (isHostCode ? kept.admitOnHost(op) : kept.admit(op))
      return Values(op->getResults());
    return llvm::map_to_vector(op->getResults(), [&](Value result) -> Value {
      std::optional<int64_t> constant = facts.of(result).constant();
      if (!constant || !isa<IntegerType>(result.getType()))
        return result;
      unsigned bits = result.getType().getIntOrFloatBitWidth();
      return pooled(b.getIntegerAttr(result.getType(), APInt(bits, *constant, bits != 1)));
    });
  }

  /// MLIR folds a square root and a quotient, but not the two as one op.
  Values expand(math::RsqrtOp op) {
    Value root = simplify(b.make<math::SqrtOp>(mapped(op.getOperand()))).front();
    return simplify(b.make<arith::DivFOp>(b.floating(root.getType(), 1), root));
  }

  /// The loader checks what a launch region assumes.
  Values copyAssume(loom::AssumeOp assume) {
    if (isHostCode && !isStatedByWhereClause(assume))
      for (Value condition : mapped(assume.getConditions()))
        b.make<loom::RequireOp>(condition);
    return copyPlain(assume);
  }

  bool isStatedByWhereClause(loom::AssumeOp assume) const {
    return !caller && isa_and_present<loom::RequireOp>(assume->getPrevNode());
  }

  LogicalResult carryLayouts(Operation *op) {
    return succeeded(packLayouts(op))
               ? success()
               : fail(Diag::NotConstant, "a schema that leaves a branch or a loop");
  }

  FailureOr<Values> strideOf(Value layout, loom::LayoutStrideOp stride) {
    if (isa<VectorType>(layout.getType()))
      return Values{carriedStride(b, layout, stride.getAxis(), mapped(stride.getDense()))};
    if (auto choice = layout.getDefiningOp<arith::SelectOp>()) {
      llvm::SaveAndRestore nested(depth, depth + 1);
      if (depth > 2 * limits::nesting)
        return fail(Diag::LimitExceeded, "the depth of choices between layouts",
                    2 * limits::nesting);
      if (failed(count(1)))
        return failure();
      FailureOr<Values> ifTrue = strideOf(choice.getTrueValue(), stride), ifFalse;
      if (failed(ifTrue) || failed(ifFalse = strideOf(choice.getFalseValue(), stride)))
        return failure();
      return simplify(
          b.make<arith::SelectOp>(choice.getCondition(), ifTrue->front(), ifFalse->front()));
    }
    auto strided = layout.getDefiningOp<loom::LayoutOp>();
    if (!strided)
      return fail(Diag::NotConstant, "whether this view is dense or strided");
    if (strided.getStrides().empty())
      return Values{mapped(stride.getDense())};
    if (strided.getStrides().size() != stride.getRank())
      return fail(Diag::LayoutRank, stride.getRank(), strided.getStrides().size());
    return Values{strided.getStrides()[stride.getAxis()]};
  }

  FailureOr<Values> copyAlloca(loom::AllocaOp alloca) {
    Fact bytes = facts.of(mapped(alloca.getBytes()));
    if (!bytes.constant() && bytes.max >= INT32_MAX)
      return fail(Diag::NotConstant, "a bound on this allocation's size");
    Value most = pooled(std::max<int64_t>(bytes.max, 0));
    return simplify(b.make<loom::AllocaOp>(alloca.getSpace(), most, alloca.getAlignment()));
  }

  FailureOr<Values> copyWithRegions(Operation *op) {
    Operation *copied = b.cloneWithoutRegions(*op, *mapping);
    copied->setLoc(b.getLoc());
    if (failed(carryLayouts(copied)))
      return failure();
    ValueRange incoming = copied->getOperands();
    for (auto [source, target] : llvm::zip(op->getRegions(), copied->getRegions())) {
      if (source.empty())
        continue;
      std::optional<Facts::Branch> taken;
      if (auto branch = dyn_cast<scf::IfOp>(copied))
        taken.emplace(facts, branch.getCondition(), &target == &branch.getThenRegion());
      if (failed(copyInto(source.front(), target.emplaceBlock(), incoming)))
        return failure();
      incoming = target.front().back().getOperands();
      sizeLike(copied->getResults(), incoming);
    }
    if (isa<scf::IfOp>(op) && incoming.getTypes() != copied->getResultTypes()) {
      moveTo(op);
      return fail(Diag::NotConstant, "this vector's size");
    }
    facts.infer(copied);
    kept.admit(copied);
    return Values(copied->getResults());
  }

  /// For control flow that is about to be folded away.
  void noteDecision(ValueRange operands) {
    if (Values deciders = mapped(operands); kept.anyInDoubt(deciders))
      b.make<loom::DecidedOp>(deciders);
  }

  FailureOr<Values> copyIf(scf::IfOp branch) {
    std::optional<int64_t> condition = facts.of(mapped(branch.getCondition())).constant();
    if (!condition)
      return copyWithRegions(branch);
    noteDecision(branch.getCondition());
    Block *taken = *condition ? branch.thenBlock() : branch.elseBlock();
    return taken ? splice(*taken, {}) : Values();
  }

  FailureOr<Values> unroll(scf::ForOp loop, int64_t trips, int64_t step) {
    if (failed(count(trips)))
      return failure();
    noteDecision(loop->getOperands().take_front(loop.getNumControlOperands()));
    FailureOr<Values> carried = mapped(loop.getInitArgs());
    for (int64_t trip = 0; trip < trips && succeeded(carried); ++trip) {
      Value travelled = pooled(int64_t(uint64_t(trip) * step));
      Values arguments = simplify(b.make<arith::AddIOp>(mapped(loop.getLowerBound()), travelled));
      arguments.append(*carried);
      carried = splice(*loop.getBody(), arguments);
    }
    return carried;
  }

  /// For an upper bound that is the lower plus a constant. If that sum wraps, the loop is skipped.
  FailureOr<Values> unrollUnlessWrapped(scf::ForOp loop, int64_t trips, int64_t step) {
    Value isEntered =
        simplify(b.make<arith::CmpIOp>(arith::CmpIPredicate::slt, mapped(loop.getLowerBound()),
                                       mapped(loop.getUpperBound())))
            .front();
    auto branch =
        b.make<scf::IfOp>(llvm::map_to_vector(loop.getResultTypes(), carriedType), isEntered);
    sizeLike(branch.getResults(), mapped(loop.getInitArgs()));
    OpBuilder::InsertionGuard guard(b);
    for (bool truth : {true, false}) {
      Facts::Branch taken(facts, isEntered, truth);
      b.setInsertionPointToEnd(&branch->getRegion(truth ? 0 : 1).emplaceBlock());
      FailureOr<Values> results = unroll(loop, truth ? trips : 0, step);
      if (failed(results))
        return failure();
      Operation *yield = b.make<scf::YieldOp>(*results);
      facts.infer(yield);
      if (failed(carryLayouts(yield)))
        return failure();
    }
    facts.infer(branch);
    kept.admit(branch);
    return Values(branch.getResults());
  }

  FailureOr<Values> copyFor(scf::ForOp loop) {
    if (auto name = loop->getAttrOfType<StringAttr>("loom.expands"); name && isProgram)
      return fail(Diag::NotBuiltYet, "'" + name.str() + "' in a program");
    Fact step = facts.of(mapped(loop.getStep()));
    if (step.max <= 0)
      return fail(Diag::BadParameter, "a loop's step", "positive");
    Value lower = mapped(loop.getLowerBound()), upper = mapped(loop.getUpperBound());
    Fact trips = facts.tripCount(lower, upper, std::max<int64_t>(step.min, 1));
    bool isCounted = trips.constant() && (step.constant() || trips.max <= 1);

    auto policy = dyn_cast<loom::UnrollOp>(loop.getBody()->front());
    std::optional<int64_t> factor = 1;
    if (policy)
      factor = policy.getFactor() ? facts.of(mapped(policy.getFactor())).constant() : INT64_MAX;
    if (!factor)
      return fail(Diag::NotConstant, "the factor to unroll by");
    int64_t mostUnrolled = isHostCode ? INT64_MAX : std::max<int64_t>(*factor, 1);
    if (isCounted && trips.max <= mostUnrolled)
      return unroll(loop, trips.max, step.min);
    if (std::optional<int64_t> length = facts.wrappedDistance(lower, upper);
        length > 0 && step.constant() && (*length - 1) / step.min < mostUnrolled)
      return unrollUnlessWrapped(loop, (*length - 1) / step.min + 1, step.min);
    if (isProgram)
      return fail(Diag::NotConstant, "the trip count of a loop in a program");
    if (factor == INT64_MAX && !lacksValues)
      report(b.getLoc(), Diag::UnknownTripCount);

    int64_t before = visited;
    FailureOr<Values> results = copyWithRegions(loop);
    if (failed(results) || factor <= 1 || factor == INT64_MAX)
      return results;
    int64_t copies = std::min(*factor, limits::unrollFactor);
    b.getInsertionBlock()->back().setAttr(loom::unrollAttrName, b.getI32IntegerAttr(copies));
    if (failed(count((copies - 1) * (visited - before))))
      return failure();
    return results;
  }

  template <typename Op> FailureOr<Values> inlineCall(Op call) {
    if (lacksValues && std::is_same_v<Op, loom::ApplyOp>)
      return failure();
    Values arguments = mapped(call.getInputs());
    loom::SignatureType signature = withSizes(call.getSignature(), mapped(call.getSizes()));
    loom::FuncOp callee = callees.resolve(call, {signature, arguments, b.getLoc(), kernel, facts});
    if (!callee)
      return passOver(call);
    if (callee.getIsProgram() && !isProgram)
      return fail(Diag::OnlyInProgram);
    // A template may apply itself to other facts, until the depth runs out.
    if (!callee.getFamily() && llvm::is_contained(callStack, callee))
      return fail(callee.getIsProgram() ? Diag::RecursiveProgram : Diag::Recursion,
                  callee.getSymbol());

    IRMapping values;
    llvm::SaveAndRestore inCallee(mapping, &values);
    llvm::SaveAndRestore fromHere(caller, LocationAttr(b.getLoc()));
    llvm::SaveAndRestore usedAs(callSignature, signature);
    callStack.push_back(callee);
    FailureOr<Values> results = splice(callee.getBody().front(), arguments);
    callStack.pop_back();
    // The signature leaves open a size that names another result.
    if (succeeded(results))
      for (auto [result, expected] : llvm::zip(*results, call.getResultTypes()))
        if (isa<VectorType>(expected) && result.getType() != expected)
          return report(caller, Diag::ResultSize, callee.getSymbol(),
                        loom::laneCount(result.getType()), loom::laneCount(expected));
    return results;
  }

  /// Now that the callee's own sizes are known.
  FailureOr<Values> checkSignature(loom::SignatureSizesOp op) {
    auto callee = cast<loom::FuncOp>(op->getParentOp());
    loom::SignatureType signature = withSizes(*callee.getSignature(), mapped(op.getSizes()));
    if (!signature.accepts(callSignature))
      return report(caller, Diag::SignatureMismatch, callee.getSymbol(), signature.str(),
                    callSignature.str());
    return Values();
  }

  loom::KernelOp kernel;
  const Callees &callees;
  const Configuration &config;
  Tally &tally;
  Facts facts;
  KeptPromises kept;
  Emitter b;

  Block *entry = nullptr;
  DenseMap<Attribute, Value> constants;
  /// From the values of the body being copied to their copies.
  IRMapping *mapping = nullptr;
  /// The call being inlined; null in the kernel's own code.
  LocationAttr caller;
  loom::SignatureType callSignature;
  SmallVector<loom::FuncOp> callStack;
  int64_t depth = 0;
  int64_t visited = 0;
  int64_t passedOver = 0;
  bool isHostCode = false;
  bool isProgram = false;
  /// An error has been given for a config value, a global or a callee.
  bool lacksValues = false;
};

struct SpecializePass : impl::SpecializeBase<SpecializePass> {
  using SpecializeBase::SpecializeBase;

  void runOnOperation() override {
    using enum KeptPromises::Doubt;
    KeptPromises::Doubt doubt = keepsOpenPromises ? Unproven : keepsFalsePromises ? Refuted : None;
    ModuleOp module = getOperation();
    Callees callees(module);
    Configuration config(module);
    Tally tally;
    for (auto kernel : module.getOps<loom::KernelOp>())
      if (tally.isPastLimit || failed(Specializer(kernel, callees, config, tally, doubt).run()))
        signalPassFailure();
    for (Operation &record : llvm::make_early_inc_range(module.getOps()))
      if (isa<loom::FuncOp, loom::ConfigOp>(record))
        record.erase();
  }
};
} // namespace

LogicalResult specializeProgram(loom::ProgramOp program, StringRef chip, unsigned subgroupSize,
                                const Callees &callees, const Configuration &config, int64_t &ops) {
  // Templates and facts learn of the target from a kernel.
  OpBuilder detached(program.getContext());
  OwningOpRef<loom::KernelOp> target = loom::KernelOp::create(detached, program.getLoc(), "", 0);
  target->setChip(chip);
  target->setSubgroupSize(subgroupSize);
  Tally tally{.ops = ops};
  LogicalResult result =
      Specializer(*target, callees, config, tally, KeptPromises::Doubt::None).runOnProgram(program);
  ops = tally.ops;
  return result;
}

LogicalResult specializeKeepingPromises(loom::KernelOp kernel, const Callees &callees,
                                        const Configuration &config, int64_t &ops) {
  Tally tally{.ops = ops};
  LogicalResult result =
      Specializer(kernel, callees, config, tally, KeptPromises::Doubt::Unproven).run();
  // Past a limit, the build is going to fail, and should do so soon.
  ops = tally.isPastLimit ? limits::totalOps : tally.ops;
  return result;
}

} // namespace hrx
