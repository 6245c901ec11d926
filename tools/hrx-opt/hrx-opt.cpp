// Runs single passes on the MLIR that `hrxc --emit mlir` writes.
#include "hrx/Backend/Registration.h"
#include "hrx/Conversion/Passes.h"
#include "hrx/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  hrx::registerTransformPasses();
  hrx::registerConversionPasses();
  mlir::DialectRegistry registry;
  registry.insert<hrx::loom::LoomDialect, mlir::cf::ControlFlowDialect, mlir::LLVM::LLVMDialect>();
  hrx::registerBackends(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Loom pass driver\n", registry));
}
