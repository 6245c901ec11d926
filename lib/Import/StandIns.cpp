// What stands in for a body that cannot be parsed to its end: one that uses something that hrxc
// lacks, or that needs a vector's size which only specialisation can tell.
#include "Records.h"

#include "hrx/Dialect/Encodings.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

/// Erases all but the ops up to `lastRequirement`, and `kept`, which may come from any depth.
static void prune(Block &block, Operation *lastRequirement,
                  const llvm::SmallPtrSetImpl<Operation *> &kept) {
  SmallVector<Operation *> survivors;
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!lastRequirement && !kept.contains(op))
      return WalkResult::advance();
    if (op == lastRequirement)
      lastRequirement = nullptr;
    survivors.push_back(op);
    return WalkResult::skip();
  });
  Block rest;
  rest.getOperations().splice(rest.end(), block.getOperations());
  for (Operation *op : survivors)
    op->moveBefore(&block, block.end());
}

/// Leaves a marker in place of the record's body, and moves on to the next record.
void RecordParser::defer(const Record &record, const Unsupported &unsupported) {
  skip(record);
  const Token &start = record.tokens.front();
  const Token *symbol = record.symbol;
  bool isDeclaration = start.text.ends_with(".decl") || start.text.starts_with("check.") ||
                       start.text.starts_with("config.");
  p.b.setLoc(p.locate(start));
  p.b.setInsertionPointToEnd(module.getBody());
  if (isDeclaration || !symbol) {
    if (current)
      current->erase();
    return;
  }
  if (start.text.starts_with("global.")) {
    p.globals[symbol->name()].lack = unsupported;
    return;
  }
  if (record.definesTarget()) {
    StringRef backEnd = start.text.rsplit('.').first;
    p.b.make<loom::TargetOp>(symbol->name(), file).setChip(backEnd);
    return;
  }
  if (!current)
    current = p.b.make<loom::FuncOp>(symbol->name(), file);
  // A program must not go missing in silence.
  if (shared.readsCommands && record.kind == RecordKind::Program)
    cast<loom::FuncOp>(current).setIsProgram(true);
  if (auto kernel = dyn_cast<loom::KernelOp>(current)) {
    kernel.setWorkloadNamesAttr(p.b.getArrayAttr({}));
    kernel.setWorkloadTypesAttr(p.b.getArrayAttr({}));
    kernel.setArgNamesAttr(p.b.getArrayAttr({}));
    kernel.setArgTypesAttr(p.b.getArrayAttr({}));
  }
  for (Region &region : current->getRegions()) {
    // A template keeps its `where` clause, so that it is chosen only where it would be.
    if (lastRequirement) {
      prune(region.front(), lastRequirement, llvm::SmallPtrSet<Operation *, 1>());
    } else {
      region.dropAllReferences();
      region.getBlocks().clear();
      region.emplaceBlock();
    }
    Emitter marker(unsupported.location, p.context);
    marker.setInsertionPointToEnd(&region.front());
    marker.make<loom::UnsupportedOp>(unsupported.feature, unsupported.reason == Lack::OutOfScope,
                                     unsupported.reason == Lack::OtherChip);
    marker.make<loom::ReturnOp>(ValueRange());
  }
}

/// Collects the ops that compute `value`. Fails if it depends on a loop around it.
static LogicalResult collectInputs(Value value, Block &body,
                                   llvm::SmallPtrSetImpl<Operation *> &ops) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    Operation *op = next.getDefiningOp();
    if (!op && next.getParentBlock() != &body)
      return failure();
    if (!op || !ops.insert(op).second)
      continue;
    op->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
          pending.push_back(operand);
    });
  }
  return success();
}

/// Cuts the body down to what computes the size. Specialisation evaluates that, and then asks
/// for an instance with the answer.
void RecordParser::askForSize(const Record &record, const SizeNeeded &needed) {
  Region &region = current->getRegions().back();
  llvm::SmallPtrSet<Operation *, 8> inputs;
  if (region.empty() || failed(collectInputs(needed.size, region.front(), inputs)))
    return defer(record,
                 {needed.location, region.empty() ? "a vector of unknown size in a launch region"
                                                  : "a vector whose size changes within a loop"});
  skip(record);
  prune(region.front(), lastRequirement, inputs);
  Emitter marker(needed.location, p.context);
  marker.setInsertionPointToEnd(&region.front());
  marker.make<loom::NeedSizeOp>(needed.size, shared.sizedRecords.size(), p.givenSizes);
  marker.make<loom::ReturnOp>(ValueRange());
  shared.sizedRecords.emplace_back(this, &record);
}

/// Reads the whole record once more, only for its errors. No kernel may ever ask for an instance.
void RecordParser::checkForAnySize(const Record &record) {
  OwningOpRef<ModuleOp> discarded = ModuleOp::create(p.locate(record.tokens.front()));
  llvm::SaveAndRestore into(module, *discarded);
  llvm::SaveAndRestore guessing(p.guessesSizes, true);
  std::swap(shared.counter.ops, shared.guessedOps);
  try {
    parse(record);
  } catch (const SyntaxError &) { // NOLINT(bugprone-empty-catch)
    // It has been reported, unless it depends on the guess.
  }
  std::swap(shared.counter.ops, shared.guessedOps);
}

Operation *RecordParser::instance(const Record &record, ArrayRef<int64_t> sizes, ModuleOp into) {
  module = into;
  p.givenSizes = sizes;
  p.errorCount = 0;
  try {
    parse(record);
  } catch (const SyntaxError &) {
    return nullptr;
  }
  if (p.errorCount != 0)
    return nullptr;
  // The configuration was checked and bound before specialisation began.
  current->walk([&](loom::ConfigGetOp get) {
    Attribute value = shared.constants.configured(get);
    Emitter b(get);
    if (auto number = dyn_cast_if_present<TypedAttr>(value))
      replaceOp(get, b.constant(get.getType(), number));
    else if (value)
      replaceOp(get, loom::buildEncoding(b, value));
  });
  return current;
}

} // namespace hrx
