// WMMA and MFMA, and what stands in for the options that they lack.
#include "AMDGPUInstructions.h"

namespace hrx {

using Factor = InstructionSet::Factor;

/// The payload as integers of `bits`, unless that is 0; and as a scalar if that leaves one lane.
static Value asOperand(Emitter &b, Value payload, unsigned bits) {
  auto type = cast<VectorType>(payload.getType());
  Type element = bits == 0 ? type.getElementType() : b.getIntegerType(bits);
  int64_t lanes =
      type.getNumElements() * type.getElementTypeBitWidth() / element.getIntOrFloatBitWidth();
  return b.reinterpret(payload, lanes == 1 ? element : VectorType::get(lanes, element));
}

static bool isMfma(const MatrixForm &form) { return form.intrinsic.starts_with("mfma"); }

/// The intrinsics of 8-bit floats name each input's format.
static StringRef suffixOf(const ElementFormat &format) {
  return format.isE5M2 ? ".bf8" : format.input.starts_with("f8") ? ".fp8" : "";
}

static Value issue(Emitter &b, const MatrixForm &form, const Factor &lhs, const Factor &rhs,
                   Value init, bool saturate = false) {
  Value left = asOperand(b, lhs.payload, form.inputBits);
  Value right = asOperand(b, rhs.payload, form.inputBits);
  Value sum = asOperand(b, init, form.accumulator == "bf16" ? 16 : 0);
  SmallVector<Value> operands{left, right, sum};
  if (isMfma(form))
    operands.append(/*cbsz, abid and blgp: no broadcasts*/ 3, b.i32(0));
  else if (form.accumulator == "i32")
    operands = {truthValue(b, lhs.format.isSigned),
                left,
                truthValue(b, rhs.format.isSigned),
                right,
                sum,
                truthValue(b, saturate)};
  else if (form.accumulator != "f32")
    operands.push_back(/*inHighHalves=*/truthValue(b, false));
  Value result = amdgcn(b, form.intrinsic + suffixOf(lhs.format) + suffixOf(rhs.format),
                        sum.getType(), operands);
  return b.reinterpret(result, init.getType());
}

/// MFMA's bytes are signed. An unsigned one is the signed byte with its top bit flipped, less -128.
static Value multiplyAsSigned(Emitter &b, const MatrixForm &form, const Factor &lhs,
                              const Factor &rhs, Value init) {
  if (lhs.format.isSigned && rhs.format.isSigned)
    return issue(b, form, lhs, rhs, init);
  bool isLeft = !lhs.format.isSigned;
  auto with = [&](Value bytes, Value sum) {
    Factor signedBytes{bytes, ElementFormat::named("i8")};
    return multiplyAsSigned(b, form, isLeft ? signedBytes : lhs, isLeft ? rhs : signedBytes, sum);
  };
  Value lowest = b.integer(lhs.payload.getType(), int32_t(0x80808080));
  Value flipped = with(b.make<arith::XOrIOp>((isLeft ? lhs : rhs).payload, lowest), init);
  return b.sub(flipped, with(lowest, b.integer(init.getType(), 0)));
}

/// Multiplies 16-bit floats by way of MFMA's f32 instruction, which keeps subnormals.
static Value multiplyAsSingles(Emitter &b, const MatrixForm &halves, Value lhs, Value rhs,
                               Value init) {
  const MatrixForm *form = llvm::find_if(MatrixForm::all(), [&](const MatrixForm &each) {
    return each.input == "f32" && each.results == halves.results;
  });
  auto element = [&](Value payload, int64_t position) {
    return Factor{b.convertFloat(b.slice(payload, position, 1), b.getF32Type()), {"f32"}};
  };
  // Each takes one element from each group of lanes. The order along K does not matter.
  for (int64_t position : llvm::seq(loom::laneCount(lhs.getType()))) {
    Factor left = element(lhs, position);
    init = issue(b, *form, left, element(rhs, position), init);
  }
  return init;
}

Value AMDGPUInstructions::multiply(const MatrixForm &form, const Factor &lhs, const Factor &rhs,
                                   Value init, bool saturate) {
  if (features.flushesHalfProducts && (form.input == "f16" || form.input == "bf16"))
    return multiplyAsSingles(b, form, lhs.payload, rhs.payload, init);
  if (!isMfma(form) || form.accumulator != "i32")
    return issue(b, form, lhs, rhs, init, saturate);
  if (!saturate)
    return multiplyAsSigned(b, form, lhs, rhs, init);
  // The product alone cannot overflow.
  Value product = multiplyAsSigned(b, form, lhs, rhs, b.integer(init.getType(), 0));
  return b.make<LLVM::SAddSat>(init, product);
}

} // namespace hrx
