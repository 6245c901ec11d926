// The means that the remedies on IR share.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

namespace hrx {

/// The same value, of which LLVM knows only whether it is uniform. It costs no instruction, and is
/// in plain view again once instructions are selected.
llvm::Value *hide(llvm::IRBuilder<> &b, llvm::Value *value);
void hideOperand(llvm::Use &operand);
void hideResult(llvm::Instruction &instruction);

/// A vector made of `lane(0)`, `lane(1)` and so on.
llvm::Value *buildVector(llvm::IRBuilder<> &b, llvm::FixedVectorType *type,
                         llvm::function_ref<llvm::Value *(unsigned)> lane);

void replace(llvm::Instruction &instruction, llvm::Value *value);

bool isCallOf(const llvm::Value &value, llvm::ArrayRef<llvm::Intrinsic::ID> intrinsics);
bool callsAny(llvm::Function &function, llvm::ArrayRef<llvm::Intrinsic::ID> intrinsics);

/// LLVM also switches off every feature that implies this one.
void switchOff(llvm::Function &function, llvm::StringRef feature);
bool isSwitchedOff(const llvm::Function &function, llvm::StringRef feature);

} // namespace hrx
