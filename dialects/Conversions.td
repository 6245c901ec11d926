// Passes that know the chip, in pipeline order. Each reads it from the kernel's `chip`.
include "LoomPass.td"

class ChipPass<string name> : LoomPass<name> {
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect"];
}

def LowerMatrices : ChipPass<"loom-lower-matrices"> {
  let summary = "Turn fragments into each lane's accesses, and products into matrix instructions";
}

def LowerCollectives : ChipPass<"loom-lower-collectives"> {
  let summary = "Turn shuffles, reductions and scans into cross-lane instructions and LDS";
}

def LowerNumerics : ChipPass<"loom-lower-numerics"> {
  let summary = "Pick hardware instructions or library calls for maths, dots and 8-bit floats";
}

def LowerQueries : ChipPass<"loom-lower-queries"> {
  let summary = "Read ids and counts from the hardware, with their ranges";
}

def LowerMemory : ChipPass<"loom-lower-memory"> {
  let summary = "Turn buffers into pointers, with address spaces and alias scopes";
}

def LowerToLLVM : ChipPass<"loom-lower-to-llvm"> {
  let summary = "Give kernels their ABI and convert the rest with upstream's patterns";
}
