#include "Configuration.h"

#include "hrx/Dialect/Encodings.h"
#include "hrx/Dialect/ScalarType.h"

namespace hrx {

Configuration::Configuration(ModuleOp module) {
  for (auto key : module.getOps<loom::ConfigOp>())
    keys[key.getSymbol()] = key;
}

Value Configuration::build(Emitter &b, loom::ConfigGetOp get) const {
  loom::ConfigOp key = keys.lookup(get.getKey());
  if (!key || !key.getValue())
    return {};
  const loom::ScalarType *type = loom::ScalarType::named(key.getType());
  return type ? b.make<arith::ConstantOp>(type->constant(key.getValueAttr()))
              : loom::buildEncoding(b, key.getValueAttr());
}

Location Configuration::declaration(loom::ConfigGetOp get) const {
  loom::ConfigOp key = keys.lookup(get.getKey());
  return key ? key.getLoc() : get.getLoc();
}

} // namespace hrx
