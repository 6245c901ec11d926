// The matrix instructions of each chip, and where they keep each element.
#pragma once

#include "hrx/Target/Chip.h"

namespace hrx {

/// With g = lane / 16, element e of a payload holds position `perElement * e + perGroup * g`
/// along one axis of its matrix. Along the other, it holds position lane % 16.
struct LaneLayout {
  int64_t elements;
  int64_t perElement;
  int64_t perGroup;
  /// Payload lanes from one element to the next. 16-bit results leave every other one unused.
  int64_t spacing = 1;
};

struct MatrixForm {
  MatrixUnit unit;
  unsigned waveSize;
  /// Element formats in Loom's spelling. An integer input stands for both signs.
  llvm::StringLiteral input;
  llvm::StringLiteral accumulator;
  /// M and N are 16.
  int64_t k;
  /// `lhs` and `rhs` run along K, the accumulator along M.
  LaneLayout inputs;
  LaneLayout results;
  llvm::StringLiteral intrinsic;
};

inline constexpr int64_t matrixSide = 16;

inline constexpr MatrixForm matrixForms[] = {
    {MatrixUnit::Wmma11, 32, "f16", "f32", 16, {16, 1, 0}, {8, 2, 1}, "wmma.f32.16x16x16.f16"},
    {MatrixUnit::Wmma11, 64, "f16", "f32", 16, {16, 1, 0}, {4, 4, 1}, "wmma.f32.16x16x16.f16"},
    {MatrixUnit::Wmma11, 32, "bf16", "f32", 16, {16, 1, 0}, {8, 2, 1}, "wmma.f32.16x16x16.bf16"},
    {MatrixUnit::Wmma11, 64, "bf16", "f32", 16, {16, 1, 0}, {4, 4, 1}, "wmma.f32.16x16x16.bf16"},
    {MatrixUnit::Wmma11, 32, "f16", "f16", 16, {16, 1, 0}, {8, 2, 1, 2}, "wmma.f16.16x16x16.f16"},
    {MatrixUnit::Wmma11, 64, "f16", "f16", 16, {16, 1, 0}, {4, 4, 1, 2}, "wmma.f16.16x16x16.f16"},
    {MatrixUnit::Wmma11,
     32,
     "bf16",
     "bf16",
     16,
     {16, 1, 0},
     {8, 2, 1, 2},
     "wmma.bf16.16x16x16.bf16"},
    {MatrixUnit::Wmma11,
     64,
     "bf16",
     "bf16",
     16,
     {16, 1, 0},
     {4, 4, 1, 2},
     "wmma.bf16.16x16x16.bf16"},
    {MatrixUnit::Wmma11, 32, "i8", "i32", 16, {16, 1, 0}, {8, 2, 1}, "wmma.i32.16x16x16.iu8"},
    {MatrixUnit::Wmma11, 64, "i8", "i32", 16, {16, 1, 0}, {4, 4, 1}, "wmma.i32.16x16x16.iu8"},
    {MatrixUnit::Wmma11, 32, "i4", "i32", 16, {16, 1, 0}, {8, 2, 1}, "wmma.i32.16x16x16.iu4"},
    {MatrixUnit::Wmma11, 64, "i4", "i32", 16, {16, 1, 0}, {4, 4, 1}, "wmma.i32.16x16x16.iu4"},
};

} // namespace hrx
