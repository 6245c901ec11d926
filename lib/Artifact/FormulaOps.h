// The instructions that a formula is compiled to.
#pragma once

#include "hrx/Artifact/Formula.h"

namespace hrx {

enum class Formula::Op : uint8_t {
  Constant,
  Name,
  Jump,
  JumpIfZero,
  // These replace the top of the stack.
  Negate,
  Not,
  Complement,
  Abs,
  PowerOfTwo,
  // These replace the top two.
  BitOr,
  BitXor,
  BitAnd,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  ShiftLeft,
  ShiftRight,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Min,
  Max,
  CeilDivide,
  FloorDivide,
  UnsignedLess,
  UnsignedLessEqual,
  SignExtend,
  ZeroExtend,
};

} // namespace hrx
