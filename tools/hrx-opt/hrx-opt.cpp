// Runs passes, alone or as pipelines, on the MLIR that hrxc prints.
#include "hrx/Backend/Registration.h"
#include "hrx/Compiler/PassOrder.h"
#include "hrx/Dialect/Loom.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  hrx::registerPassesAndPipelines();
  mlir::DialectRegistry registry;
  registry.insert<hrx::loom::LoomDialect, mlir::cf::ControlFlowDialect, mlir::LLVM::LLVMDialect>();
  hrx::registerBackends(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Loom pass driver\n", registry));
}
