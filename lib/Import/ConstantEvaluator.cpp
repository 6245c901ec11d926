#include "ConstantEvaluator.h"

#include "hrx/Dialect/ScalarType.h"

namespace hrx {

void ConstantEvaluator::readConfiguration(ModuleOp module) {
  if (auto bindings = module->getAttrOfType<DictionaryAttr>(loom::bindingsAttrName))
    for (NamedAttribute binding : bindings)
      literals[binding.getName()] = binding.getValue();
  for (auto config : module.getOps<loom::ConfigOp>())
    if (config.getValue())
      literals.try_emplace(config.getSymbol(), config.getValueAttr());
}

Attribute ConstantEvaluator::configured(loom::ConfigGetOp get) const {
  Attribute literal = literals.lookup(get.getKey());
  const loom::ScalarType *type = loom::ScalarType::named(get.getSpelling());
  if (!type)
    return dyn_cast_if_present<DictionaryAttr>(literal);
  return literal ? type->constant(literal) : Attribute();
}

std::optional<int64_t> ConstantEvaluator::evaluate(Value root) const {
  DenseMap<Value, Attribute> known;
  SmallVector<Value> pending{root};
  while (!pending.empty()) {
    Value value = pending.back();
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() != 0)
      return {};
    bool isIdentity = isa<loom::AssumeOp, loom::BoundedOp, loom::ConstexprOp>(op);
    ValueRange inputs = isIdentity
                            ? op->getOperands().slice(cast<OpResult>(value).getResultNumber(), 1)
                            : op->getOperands();
    auto missing = llvm::find_if(inputs, [&](Value input) { return !known.contains(input); });
    if (missing != inputs.end()) {
      pending.push_back(*missing);
      continue;
    }

    auto constants = llvm::map_to_vector(inputs, [&](Value input) { return known[input]; });
    Attribute result = isIdentity ? constants.front() : Attribute();
    if (auto get = dyn_cast<loom::ConfigGetOp>(op); get && !(result = configured(get)))
      return {};
    if (SmallVector<OpFoldResult> folded;
        !result && succeeded(op->fold(constants, folded)) && folded.size() == 1)
      result =
          isa<Value>(folded[0]) ? known.lookup(cast<Value>(folded[0])) : cast<Attribute>(folded[0]);
    if (!result)
      return {};
    known[pending.pop_back_val()] = result;
  }
  return loom::integerValue(known[root]);
}

} // namespace hrx
