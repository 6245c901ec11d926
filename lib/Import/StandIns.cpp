// What stands in for a record that uses something that hrxc lacks.
#include "Records.h"

namespace hrx {

/// Names such as `check.cas` start like those that hrxc skips, but must not be skipped.
static void refuseMisspelling(Parser &p, const Token &name) {
  auto known = llvm::map_to_vector(recordRows(), std::mem_fn(&RecordRow::name));
  if (std::string hint = suggestion(name.text, known); !hint.empty())
    p.fail(name, Diag::UnknownOp, name.text, hint);
}

/// For a kernel whose modifiers could not be read.
static Operation *declareKernel(Emitter &b, const Record &record) {
  auto kernel = b.make<loom::KernelOp>(record.name(), record.file);
  kernel.setExportName(record.exportedName);
  if (!record.target.empty())
    kernel.setTarget(record.target);
  return kernel;
}

/// Leaves a marker in place of the record's body, and moves on to the next record.
void RecordParser::defer(const Record &record, const Unsupported &unsupported) {
  skip(record);
  const Token &start = record.tokens.front();
  if (record.kind == RecordKind::Unknown)
    refuseMisspelling(p, start);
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
    Global &global = p.globals[symbol->name()];
    global.lack = unsupported;
    global.isPublic = record.isPublic;
    return;
  }
  if (record.definesTarget()) {
    StringRef backEnd = start.text.rsplit('.').first;
    p.b.make<loom::TargetOp>(symbol->name(), file).setChip(backEnd);
    return;
  }
  // Neither a kernel nor a program may go missing in silence.
  if (!current && record.kind == RecordKind::Kernel)
    current = declareKernel(p.b, record);
  if (!current) {
    auto function = p.b.make<loom::FuncOp>(symbol->name(), file);
    function.setExported(record.isPublic);
    current = function;
  }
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
