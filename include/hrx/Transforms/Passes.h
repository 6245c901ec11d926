// The passes of dialects/Transforms.td.
#pragma once

#include "hrx/Analysis/LoomPass.h"
#include "hrx/Dialect/PassAttributes.h"

namespace hrx {
#define GEN_PASS_DECL
#include "hrx/Transforms.h.inc"
#define GEN_PASS_REGISTRATION
#include "hrx/Transforms.h.inc"

struct Chip;

/// Null, after an error at `location`, if the table has no such chip or generic target.
const Chip *findChip(StringRef name, Location location);

/// Whether `roots` is empty, or holds the kernel's symbol or its exported name.
bool isRequested(loom::KernelOp kernel, ArrayRef<std::string> roots);

/// `roots`, and the symbols of all the kernels that the programs among them might launch.
std::vector<std::string> withLaunchedKernels(ModuleOp module, ArrayRef<std::string> roots);

/// Runs one step of a program's compilation, and gives whether the program is to be kept. A step
/// that fails is an error, unless the program needs a scalar at compile time, another program
/// launches it, and no root names it.
FailureOr<bool> compileOrLeaveOut(loom::ProgramOp program, function_ref<LogicalResult()> step);

} // namespace hrx
