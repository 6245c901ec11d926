#include "hrx/Dialect/BitStream.h"

#include "mlir/IR/TypeUtilities.h"

namespace hrx {

static unsigned bitsOf(Value value) { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

Value extendField(Emitter &b, Value value, unsigned width, unsigned bits, bool isSigned) {
  unsigned spare = bitsOf(value) - width;
  value = isSigned ? b.shiftRight(b.shiftLeft(value, spare), spare, true)
                   : b.mask(value, int64_t(llvm::maskTrailingOnes<uint64_t>(width)));
  return b.resize(value, bits, isSigned);
}

/// Bits [start, start + count) of a little-endian stream whose lanes each hold `laneBits`,
/// with other bits above them.
static Value readStream(Emitter &b, ArrayRef<Value> lanes, int64_t laneBits, int64_t start,
                        int64_t count) {
  unsigned working = std::max<int64_t>(count, bitsOf(lanes.front())) > 32 ? 64 : 32;
  Value bits = b.shiftRight(b.resize(lanes[start / laneBits], working), start % laneBits);
  for (int64_t lane = start / laneBits + 1; lane * laneBits < start + count; ++lane)
    bits = b.make<arith::OrIOp>(
        bits, b.shiftLeft(b.resize(lanes[lane], working), lane * laneBits - start));
  return bits;
}

static Value recut(Emitter &b, Value stream, int64_t laneBits, unsigned width, VectorType result,
                   bool isSigned) {
  SmallVector<Value> from = b.lanes(stream), to;
  for (int64_t lane : llvm::seq(result.getNumElements()))
    to.push_back(extendField(b, readStream(b, from, laneBits, lane * width, width), width,
                             result.getElementTypeBitWidth(), isSigned));
  return b.fromLanes(result, to);
}

Value unpackFields(Emitter &b, Value stream, unsigned width, VectorType result, bool isSigned) {
  int64_t total = loom::laneCount(stream.getType()) * bitsOf(stream);
  // One instruction then takes a field from a register.
  if (total % 32 == 0 && bitsOf(stream) < 32)
    stream = b.reinterpret(stream, VectorType::get(total / 32, b.getI32Type()));
  return recut(b, stream, bitsOf(stream), width, result, isSigned);
}

Value packFields(Emitter &b, Value fields, unsigned width, VectorType result) {
  return recut(b, extendField(b, fields, width, bitsOf(fields), false), width,
               result.getElementTypeBitWidth(), result, false);
}

} // namespace hrx
