#include "hrx/Analysis/BufferAccess.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {

static unsigned useBy(Operation *op) {
  return TypeSwitch<Operation *, unsigned>(op)
      .Case<loom::LoadOp, loom::FragmentLoadOp>([](auto) { return Reads; })
      .Case<loom::StoreOp, loom::FragmentStoreOp>([](auto) { return Writes; })
      .Case<loom::AtomicLoadOp, loom::AtomicStoreOp, loom::AtomicUpdateOp, loom::AtomicExchangeOp>(
          [](auto) { return Reads | Writes | Atomically; })
      .Default(0U);
}

OpOperand *accessedAddress(Operation *op) {
  if (useBy(op) == 0)
    return nullptr;
  return llvm::find_if(op->getOpOperands(), [](OpOperand &operand) {
    return isa<loom::BufferType>(operand.get().getType());
  });
}

/// Whether `to` has gained anything.
bool BufferAccess::flow(Value from, Value to) {
  if (!isa<loom::BufferType>(to.getType()))
    return false;
  Origin source = origins.lookup(from);
  if (auto promise = to.getDefiningOp<loom::BufferAssumeOp>())
    source.noalias |= promise.getNoalias();
  Origin &target = origins[to];
  bool changed = target.noalias && !source.noalias;
  target.noalias &= source.noalias;
  for (Value root : source.roots)
    if (!llvm::is_contained(target.roots, root)) {
      target.roots.push_back(root);
      changed = true;
    }
  return changed;
}

bool BufferAccess::propagate(Operation *op) {
  bool changed = false;
  auto flowAll = [&](ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      changed |= flow(source, target);
  };
  TypeSwitch<Operation *>(op)
      .Case<loom::AllocaOp, loom::DataOp, loom::SharedGlobalOp>(
          [&](Value root) { origins[root] = {{root}, true}; })
      .Case<scf::ForOp, scf::WhileOp>([&](LoopLikeOpInterface loop) {
        flowAll(loop.getInits(), ValueRange(loop.getRegionIterArgs()));
        if (isa<scf::ForOp>(op))
          flowAll(loop.getInits(), op->getResults());
      })
      .Case([&](scf::ConditionOp test) {
        flowAll(test.getArgs(), test.getParentOp().getAfterArguments());
        flowAll(test.getArgs(), test.getParentOp().getResults());
      })
      .Case([&](scf::YieldOp yield) {
        if (auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp()))
          flowAll(yield.getOperands(), ValueRange(loop.getRegionIterArgs()));
        if (!isa<scf::WhileOp>(op->getParentOp()))
          flowAll(yield.getOperands(), op->getParentOp()->getResults());
      })
      .Default([&](Operation *) {
        for (Value operand : op->getOperands())
          if (isa<loom::BufferType>(operand.getType()))
            flowAll(operand, op->getResults());
      });
  return changed;
}

BufferAccess::BufferAccess(loom::KernelOp kernel) {
  Region &body = kernel.getDevice();
  for (Value argument : body.getArguments())
    origins[argument] = {{argument}, false};
  for (bool changed = true; changed;) {
    changed = false;
    body.walk<WalkOrder::PreOrder>([&](Operation *op) { changed |= propagate(op); });
  }

  body.walk([&](Operation *op) {
    auto load = dyn_cast<loom::LoadOp>(op);
    synchronizes |= isa<loom::FenceOp>(op) || (load && load.getIsVolatile());
    unsigned use = useBy(op);
    if (use == 0)
      return;
    const Origin &origin = originOf(accessedAddress(op)->get());
    for (Value root : origin.roots) {
      uses[root] |= use;
      bool isArgument = isa<BlockArgument>(root);
      synchronizes |= isArgument && (use & Atomically);
      writesArguments |= isArgument && (use & Writes);
      writesUnmarked |= isArgument && (use & Writes) && !origin.noalias;
    }
  });
}

bool BufferAccess::isInvariant(Value address) const {
  const Origin &origin = originOf(address);
  bool mayAliasWritten = writesUnmarked || (writesArguments && !origin.noalias);
  return !synchronizes && !mayAliasWritten && llvm::all_of(origin.roots, [&](Value root) {
    return isa<BlockArgument>(root) && !(usesOf(root) & Writes);
  });
}

} // namespace hrx
