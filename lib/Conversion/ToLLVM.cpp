// Kernels become LLVM functions with the kernel ABI; upstream's patterns convert their bodies.
#include "KernelLowering.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERTOLLVM
#include "hrx/Conversions.h.inc"

/// A scalar narrower than a word lies in the low bits of one.
static void widenArguments(Block &body) {
  Emitter b(&body.front());
  for (Value argument : body.getArguments()) {
    Type type = argument.getType();
    if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() >= 32)
      continue;
    argument.setType(b.getI32Type());
    Value bits = b.resize(argument, type.getIntOrFloatBitWidth());
    argument.replaceAllUsesExcept(b.reinterpret(bits, type), bits.getDefiningOp());
  }
}

static void annotateUnrolling(LoopLikeOpInterface loop) {
  auto factor = dyn_cast_if_present<IntegerAttr>(loop->removeAttr(loom::unrollAttrName));
  if (!factor)
    return;
  MLIRContext *context = loop->getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(context, {}, factor, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {}, {}, {}, {},
                                              {}, {}, {}, {}, {}));
}

/// In Loom, a truth that decides an `and` or an `or` hides whatever the other operand is. That one
/// may come from a false promise, and LLVM's poison would then spread to the result.
static void freezeJoinedTruths(Operation *op) {
  if (!isa<arith::AndIOp, arith::OrIOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isInteger(1))
    return;
  for (OpOperand &operand : op->getOpOperands())
    if (!isa_and_present<arith::AndIOp, arith::OrIOp>(operand.get().getDefiningOp()))
      operand.set(Emitter(op).make<LLVM::FreezeOp>(operand.get()));
}

static void lowerAssert(loom::AssertOp assertion) {
  Emitter b(assertion);
  b.guarded(b.make<arith::XOrIOp>(assertion.getCondition(), truthValue(b, true)), {}, [&] {
    b.make<LLVM::Trap>();
    return Value();
  });
  assertion.erase();
}

/// Each loop or branch splits its block and moves all that follows. Last to first, that is little;
/// in the conversion driver's order it would take quadratic time and memory.
static void flattenControlFlow(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> structured;
  module.walk([&](Operation *op) {
    if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
      structured.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  // An op that no pattern takes is reported by the conversion that follows.
  for (Operation *op : llvm::reverse(structured))
    (void)applicator.matchAndRewrite(op, rewriter);
}

namespace {
struct LowerToLLVMPass : KernelPass<impl::LowerToLLVMBase<LowerToLLVMPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    Block &body = kernel.getDevice().front();
    widenArguments(body);
    body.walk(annotateUnrolling);
    body.walk(freezeJoinedTruths);
    body.walk(lowerAssert);
    Operation *terminator = body.getTerminator();
    Emitter(terminator).make<LLVM::ReturnOp>(ValueRange());
    terminator->erase();

    Emitter b(kernel);
    auto type = LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                            SmallVector<Type>(body.getArgumentTypes()));
    auto function = b.make<LLVM::LLVMFuncOp>(kernel.getExportedName(), type);
    function.setConvergent(true);
    function.setNoUnwind(true);
    function->setAttr(argumentNamesAttrName, kernel.getArgNames());
    function.getBody().takeBody(kernel.getDevice());
    eraseDeadOps(function.getBody());
    createInstructions(kernel, chip, b)->markKernel(function);
    kernel.erase();
    return success();
  }

  void runOnOperation() override {
    KernelPass::runOnOperation();
    flattenControlFlow(getOperation());
    MLIRContext *context = &getContext();
    LowerToLLVMOptions options(context);
    // MLIR's `index` is left only as the position of a lane in a vector.
    options.overrideIndexBitwidth(32);
    LLVMTypeConverter types(context, options);
    RewritePatternSet patterns(context);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    ConversionTarget target(*context);
    target.addLegalDialect<LLVM::LLVMDialect>();
    target.addLegalOp<ModuleOp>();
    // Upstream's folders have had their turn, on the ops where they keep Loom's meaning.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace

} // namespace hrx
