#include "hrx/Target/LaneLayout.h"

#include "llvm/ADT/STLExtras.h"

namespace hrx {

static bool isOfElement(LaneLayout::Bit bit) { return bit >= LaneLayout::E0; }

int64_t LaneLayout::Axis::position(int64_t lane, int64_t element) const {
  int64_t both = lane | element << E0, result = 0;
  for (auto [place, bit] : llvm::enumerate(bits()))
    result |= (both >> bit & 1) << place;
  return result;
}

bool LaneLayout::Axis::ignoresLane() const { return llvm::all_of(bits(), isOfElement); }

bool LaneLayout::Axis::followsLane() const {
  return llvm::all_of(llvm::enumerate(bits()), [](auto bit) { return bit.value() == bit.index(); });
}

int64_t LaneLayout::elements() const {
  return int64_t(1) << (llvm::count_if(rows.bits(), isOfElement) +
                        llvm::count_if(columns.bits(), isOfElement));
}

int64_t LaneLayout::runLength() const {
  auto keepsStep = [](const Axis &axis, int64_t element) {
    return axis.position(0, element) == element * axis.position(0, 1);
  };
  int64_t length = 1;
  while (length < elements() && keepsStep(rows, length) && keepsStep(columns, length))
    length *= 2;
  return length;
}

} // namespace hrx
