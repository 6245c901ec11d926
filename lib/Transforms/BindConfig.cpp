// Checks the configuration, and leaves one record for each key, with its value if it has one.
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Dialect/ScalarType.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

namespace hrx {
#define GEN_PASS_DEF_BINDCONFIG
#include "hrx/Transforms.h.inc"

/// Whether a number would become infinite, zero or the type's largest, and not merely be rounded.
static bool isOutOfRange(const loom::ScalarType &type, Attribute literal) {
  std::optional<int64_t> integer = loom::integerValue(literal);
  auto real = dyn_cast<FloatAttr>(literal);
  if (!type.is(loom::AnyFloat) || (!integer && !real))
    return false;
  const APFloat exact(real ? real.getValueAsDouble() : double(*integer));
  APFloat rounded = exact;
  bool isInexact = false;
  rounded.convert(type.semantics(), APFloat::rmNearestTiesToEven, &isInexact);
  return rounded.getCategory() != exact.getCategory();
}

/// Checks a value against the type and the predicates of one declaration.
static LogicalResult check(loom::ConfigOp declaration, Attribute literal, bool isFromOutside) {
  const loom::ScalarType *type = loom::ScalarType::named(declaration.getType());
  Attribute value = type ? Attribute(type->constant(literal)) : dyn_cast<DictionaryAttr>(literal);
  if (!value || (!type && !cast<DictionaryAttr>(value).contains("family")) ||
      (type && isFromOutside && isOutOfRange(*type, literal)))
    return report(declaration.getLoc(), Diag::BadConfig, declaration.getSymbol(),
                  loom::spellLiteral(literal), declaration.getType());
  for (auto predicate : declaration.getChecks().getOps<loom::PredicateOp>()) {
    auto operands = llvm::map_to_vector(predicate.getValues(), [&](Value operand) -> Attribute {
      auto constant = operand.getDefiningOp<arith::ConstantOp>();
      return constant ? constant.getValue() : value;
    });
    if (loom::evaluatePredicate(predicate.getKind(), operands) != true)
      return report(declaration.getLoc(), Diag::RejectedConfig, declaration.getSymbol(),
                    loom::spellLiteral(literal),
                    loom::spellPredicate(predicate, [](Value) { return "%value"; }));
  }
  return success();
}

namespace {
/// A key may be declared in several files, and defined in one.
struct Key {
  SmallVector<loom::ConfigOp, 1> declarations;
  Attribute literal;
};

struct BindConfigPass : impl::BindConfigBase<BindConfigPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::MapVector<StringRef, Key> keys;
    for (auto declaration : module.getOps<loom::ConfigOp>())
      keys[declaration.getSymbol()].declarations.push_back(declaration);
    auto names = llvm::to_vector(llvm::make_first_range(keys));

    if (auto bindings =
            dyn_cast_if_present<DictionaryAttr>(module->removeAttr(loom::bindingsAttrName)))
      for (NamedAttribute binding : bindings) {
        StringRef name = binding.getName();
        if (keys.contains(name))
          keys[name].literal = binding.getValue();
        else
          report(UnknownLoc::get(&getContext()), Diag::UnusedConfig, name, suggestion(name, names));
      }

    int64_t errors = 0;
    for (Key &key : llvm::make_second_range(keys))
      errors += failed(settle(key));
    module.walk([&](loom::ConfigGetOp get) {
      if (auto *key = keys.find(get.getKey()); key != keys.end())
        errors += failed(checkUse(get, key->second.declarations.front()));
      else if (errors++ <= limits::reportedErrors)
        report(get.getLoc(), Diag::UndefinedSymbol, "config", get.getKey(),
               suggestion(get.getKey(), names, "@"));
    });
    if (errors != 0)
      return signalPassFailure();
    for (Key &key : llvm::make_second_range(keys)) {
      key.declarations.front().setValueAttr(key.literal);
      for (loom::ConfigOp repeated : llvm::drop_begin(key.declarations))
        repeated.erase();
    }
  }

  /// A value from outside overrides one in the source.
  static LogicalResult settle(Key &key) {
    bool isOverridden = bool(key.literal);
    loom::ConfigOp first = key.declarations.front();
    for (loom::ConfigOp declaration : key.declarations) {
      if (declaration.getType() != first.getType())
        return report(declaration.getLoc(), Diag::SignatureMismatch, first.getSymbol(),
                      first.getType(), declaration.getType());
      if (isOverridden || !declaration.getValue())
        continue;
      if (key.literal && key.literal != declaration.getValueAttr())
        return report(declaration.getLoc(), Diag::Redefinition, "@" + first.getSymbol());
      key.literal = declaration.getValueAttr();
    }
    return success(!key.literal || llvm::all_of(key.declarations, [&](loom::ConfigOp declaration) {
      return succeeded(check(declaration, key.literal, isOverridden));
    }));
  }

  static LogicalResult checkUse(loom::ConfigGetOp get, loom::ConfigOp declaration) {
    if (get.getSpelling() != declaration.getType())
      return report(get.getLoc(), Diag::SignatureMismatch, get.getKey(), declaration.getType(),
                    get.getSpelling());
    return success();
  }
};
} // namespace

} // namespace hrx
