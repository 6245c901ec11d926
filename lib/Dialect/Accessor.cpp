#include "hrx/Dialect/Accessor.h"

namespace hrx {

Value Accessor::access(Type type, Value value, Value address, Value step) const {
  bool isTruth = getElementTypeOrSelf(type).isInteger(1);
  if (value) {
    Value stored = isTruth ? b.resize(value, 8) : value;
    loom::setCacheHints(b.make<loom::StoreOp>(stored, address, step, alignment, isVolatile),
                        cacheHints);
    return {};
  }
  auto load = b.make<loom::LoadOp>(isTruth ? loom::withElement(type, b.getI8Type()) : type, address,
                                   step, alignment, isVolatile);
  loom::setCacheHints(load, cacheHints);
  return isTruth ? b.compare(arith::CmpIPredicate::ne, load, 0) : load;
}

Value exchange(Emitter &b, Value expected, Value value, Value address, loom::Ordering ordering,
               loom::Scope scope, loom::Ordering failureOrdering, DictionaryAttr cacheHints) {
  Type bits = b.getIntegerType(value.getType().getIntOrFloatBitWidth());
  Value expectedBits = b.reinterpret(expected, bits);
  auto seen = b.make<loom::AtomicExchangeOp>(expectedBits, b.reinterpret(value, bits), address,
                                             ordering, scope, failureOrdering);
  loom::setCacheHints(seen, cacheHints);
  return b.reinterpret(seen, value.getType());
}

} // namespace hrx
