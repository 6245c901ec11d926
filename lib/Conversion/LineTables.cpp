// `-g`: a line table, and no other debug information.
#include "KernelLowering.h"

#include "llvm/BinaryFormat/Dwarf.h"

namespace hrx {

/// The innermost position: that in a function's body, not at its call; and that of a placeholder in
/// its file, not one within its text. The search looks through a value's name.
static FileLineColLoc positionOf(Location location) {
  return location->findInstanceOf<FileLineColLoc>();
}

/// With no folder, so that the bytes do not depend on where the compiler runs.
static LLVM::DIFileAttr fileOf(FileLineColLoc position) {
  return LLVM::DIFileAttr::get(position.getContext(), position.getFilename().getValue(), "");
}

void addLineTables(ModuleOp module) {
  MLIRContext *context = module.getContext();
  auto distinct = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  LLVM::DICompileUnitAttr unit;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    FileLineColLoc start = positionOf(function.getLoc());
    if (function.isExternal() || !start)
      continue;
    LLVM::DIFileAttr file = fileOf(start);
    if (!unit)
      unit = LLVM::DICompileUnitAttr::get(distinct(), llvm::dwarf::DW_LANG_C, file,
                                          StringAttr::get(context, "hrxc"), /*isOptimized=*/true,
                                          LLVM::DIEmissionKind::LineTablesOnly);
    auto subprogram = LLVM::DISubprogramAttr::get(
        context, distinct(), unit, file, function.getNameAttr(), function.getNameAttr(), file,
        start.getLine(), start.getLine(),
        LLVM::DISubprogramFlags::Definition | LLVM::DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}), {}, {});
    function.getBody().walk([&](Operation *op) {
      FileLineColLoc position = positionOf(op->getLoc());
      if (!position || position.getFilename() == start.getFilename())
        return op->setLoc(position ? position : start);
      op->setLoc(FusedLoc::get(
          context, {position},
          LLVM::DILexicalBlockFileAttr::get(context, subprogram, fileOf(position), 0)));
    });
    function->setLoc(FusedLoc::get(context, {start}, subprogram));
  }
}

} // namespace hrx
