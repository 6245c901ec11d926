#include "hrx/Conversion/InstructionSet.h"

#include "mlir/IR/TypeUtilities.h"

namespace hrx {

Value callIntrinsic(Emitter &b, const Twine &name, Type result, ValueRange arguments) {
  StringAttr intrinsic = b.getStringAttr(name);
  if (result)
    return b.make<LLVM::CallIntrinsicOp>(result, intrinsic, arguments).getResult(0);
  b.make<LLVM::CallIntrinsicOp>(intrinsic, arguments);
  return {};
}

Value callExternal(Emitter &b, StringRef name, ValueRange arguments) {
  auto module = b.getInsertionBlock()->getParentOp()->getParentOfType<ModuleOp>();
  auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    SmallVector<Type> types(arguments.getTypes());
    OpBuilder top = OpBuilder::atBlockBegin(module.getBody());
    callee = LLVM::LLVMFuncOp::create(top, b.getLoc(), name,
                                      LLVM::LLVMFunctionType::get(types.front(), types));
  }
  return b.make<LLVM::CallOp>(callee, arguments).getResult();
}

Value byWords(Emitter &b, ValueRange values, function_ref<Value(ValueRange)> move) {
  Type type = values.front().getType();
  unsigned laneBits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  int64_t bits = laneBits * loom::laneCount(type);
  auto each = [&](auto convert) { return llvm::map_to_vector(values, convert); };
  if (bits % 32 == 0 && laneBits != 1) {
    Type words = bits == 32 ? Type(b.getI32Type()) : VectorType::get(bits / 32, b.getI32Type());
    return b.reinterpret(
        b.mapLanes(words, each([&](Value value) { return b.reinterpret(value, words); }), move),
        type);
  }
  if (isa<VectorType>(type))
    return b.mapLanes(type, values, [&](ValueRange lanes) { return byWords(b, lanes, move); });
  Type narrow = b.getIntegerType(laneBits);
  Value moved = move(each([&](Value value) { return b.resize(b.reinterpret(value, narrow), 32); }));
  return b.reinterpret(b.resize(moved, laneBits), type);
}

} // namespace hrx
