// What stands in for a record that uses something that hrxc lacks.
#include "Records.h"

namespace hrx {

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
      Block rest;
      Block &block = region.front();
      rest.getOperations().splice(rest.end(), block.getOperations(),
                                  std::next(lastRequirement->getIterator()), block.end());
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

} // namespace hrx
