#include "hrx/Analysis/BufferAccess.h"
#include "hrx/Analysis/RegionFlow.h"

namespace hrx {

BufferAccess::BufferAccess(loom::KernelOp kernel) {
  Region &body = kernel.getDevice();
  findRoots(body);
  followAddresses(body);
  body.walk([&](Operation *op) {
    // Whether an atomic meets other agents depends on where it is.
    mayWait |= synchronizes(op) && !op->hasTrait<loom::Atomic>();
    for (const MemoryAccess &access : accessesOf(op))
      record(access);
  });
}

/// Gives every address an entry. Those that are only made from others start empty.
void BufferAccess::findRoots(Region &body) {
  Origin anyArgument{.noalias = false};
  for (Value argument : llvm::make_filter_range(body.getArguments(), isAddress)) {
    origins[argument] = {{argument}, false};
    anyArgument.roots.push_back(argument);
  }
  auto add = [&](Operation *op, ValueRange values) {
    for (Value address : llvm::make_filter_range(values, isAddress))
      if (op->hasTrait<loom::OwnStorage>())
        origins[address] = {{address}, true};
      else if (isa<ViewLikeOpInterface, SelectLikeOpInterface, RegionBranchOpInterface>(op))
        origins[address] = {};
      else
        origins[address] = anyArgument;
  };
  body.walk([&](Operation *op) {
    add(op, op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        add(op, block.getArguments());
  });
}

/// The addresses that may be made from the one in `operand`.
static SmallVector<Value> madeFrom(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (controlFlowOf(op))
    return receiversOf(operand);
  SmallVector<Value> values(op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(values, region.getArguments());
  llvm::erase_if(values, std::not_fn(isAddress));
  return values;
}

/// Each root passes each operand once, so the work is in proportion to the answer.
void BufferAccess::followAddresses(Region &body) {
  SmallVector<OpOperand *> pending;
  body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isAddress(operand.get()))
        pending.push_back(&operand);
  });
  DenseSet<std::pair<Value, Value>> mayLieIn;
  for (const auto &[address, origin] : origins)
    for (Value root : origin.roots)
      mayLieIn.insert({address, root});

  DenseMap<OpOperand *, size_t> rootsPassed;
  for (size_t next = 0; next < pending.size(); ++next) {
    OpOperand &operand = *pending[next];
    const Origin &source = originOf(operand.get());
    auto promise = dyn_cast<loom::BufferAssumeOp>(operand.getOwner());
    bool noalias = source.noalias || (promise && promise.getNoalias());
    SmallVector<Value> fresh(
        ArrayRef(source.roots)
            .drop_front(std::exchange(rootsPassed[&operand], source.roots.size())));
    for (Value address : madeFrom(operand)) {
      Origin &target = origins.find(address)->second;
      bool changed = target.noalias && !noalias;
      target.noalias &= noalias;
      for (Value root : fresh)
        if (mayLieIn.insert({address, root}).second) {
          target.roots.push_back(root);
          changed = true;
        }
      if (changed)
        llvm::append_range(pending, llvm::make_pointer_range(address.getUses()));
    }
  }
}

void BufferAccess::record(const MemoryAccess &access) {
  const Origin &origin = originOf(access.address());
  bool mayBeAtomic = (access.uses & Atomically) || !isa<MemoryEffectOpInterface>(access.op());
  for (Value root : origin.roots) {
    uses[root] |= access.uses;
    if (!isa<BlockArgument>(root))
      continue;
    mayWait |= mayBeAtomic;
    writesArguments |= (access.uses & Writes) != 0;
    writesUnmarked |= (access.uses & Writes) && !origin.noalias;
  }
}

bool BufferAccess::isInvariant(Value address) const {
  const Origin &origin = originOf(address);
  bool mayAliasWritten = writesUnmarked || (writesArguments && !origin.noalias);
  return !mayWait && !mayAliasWritten && llvm::all_of(origin.roots, [&](Value root) {
    return isa<BlockArgument>(root) && !(usesOf(root) & Writes);
  });
}

} // namespace hrx
