#include "Templates.h"

#include "hrx/Dialect/Diagnostics.h"

namespace hrx {

Callees::Callees(ModuleOp module) {
  for (auto function : module.getOps<loom::FuncOp>()) {
    if (function.getBody().empty() && !function.getChip())
      continue;
    bySymbol[function.getSymbol()] = function;
    if (function.getFamily())
      byFamily[*function.getFamily()].push_back(function);
  }
}

namespace {
/// Why an implementation cannot serve a call.
struct Objection {
  std::string reason;
  /// Its conditions are not proven, but may well hold when the kernel runs.
  bool isUndecided = false;
};
} // namespace

static std::string spellCondition(loom::PredicateOp predicate) {
  return loom::spellPredicate(predicate, [](Value parameter) {
    return "argument " + std::to_string(cast<BlockArgument>(parameter).getArgNumber() + 1);
  });
}

static std::optional<Objection> objection(loom::FuncOp implementation, Callees::Use use) {
  if (implementation.getBody().empty())
    return Objection{implementation.getChip()->empty()
                         ? "no file defines its target"
                         : ("it is for " + *implementation.getChip()).str()};
  // A stand-in may have broken off before its signature.
  std::optional<loom::SignatureType> signature = implementation.getSignature();
  if (!signature || !signature->accepts(use.signature))
    return Objection{"its type is " + (signature ? signature->str() : "not supported")};
  if (auto size = implementation.getSubgroupSize(); size && size != use.kernel.getSubgroupSize())
    return Objection{"it is for subgroups of " + std::to_string(*size)};
  std::optional<Objection> doubt;
  for (auto requirement : implementation.getBody().getOps<loom::RequireOp>()) {
    auto predicate = requirement.getCondition().getDefiningOp<loom::PredicateOp>();
    // A `where` clause holds only parameters and literals.
    auto operands = llvm::map_to_vector(predicate.getValues(), [&](Value value) {
      auto parameter = dyn_cast<BlockArgument>(value);
      return parameter ? use.arguments[parameter.getArgNumber()] : value;
    });
    if (use.facts.proves(predicate.getKind(), operands))
      continue;
    if (use.facts.refutes(predicate.getKind(), operands))
      return Objection{spellCondition(predicate) + " is false"};
    if (!doubt)
      doubt = {spellCondition(predicate) + " is not proven", true};
  }
  return doubt;
}

static loom::FuncOp choose(StringRef family, ArrayRef<loom::FuncOp> candidates,
                           const Callees::Use &use) {
  SmallVector<loom::FuncOp> applicable;
  SmallVector<std::pair<loom::FuncOp, Objection>> rejected;
  for (loom::FuncOp candidate : candidates)
    if (std::optional<Objection> why = objection(candidate, use))
      rejected.emplace_back(candidate, *why);
    else
      applicable.push_back(candidate);
  if (applicable.empty()) {
    InFlightDiagnostic error = report(use.location, Diag::NoImplementation, family);
    for (auto &[candidate, why] : rejected)
      error.attachNote(candidate.getLoc())
          << "not '@" << candidate.getSymbol() << "': " << Twine(why.reason);
    return {};
  }
  auto priority = [](loom::FuncOp function) { return int64_t(function.getPriority()); };
  std::iter_swap(applicable.begin(), std::ranges::max_element(applicable, {}, priority));
  loom::FuncOp best = applicable.front();
  for (loom::FuncOp rival : llvm::drop_begin(applicable))
    if (priority(rival) == priority(best)) {
      report(use.location, Diag::TiedImplementations, family, best.getSymbol(), rival.getSymbol(),
             priority(rival));
      return {};
    }
  for (auto &[candidate, why] : rejected)
    if (why.isUndecided && priority(candidate) > priority(best))
      report(use.location, Diag::UndecidedImplementation, best.getSymbol(), candidate.getSymbol(),
             why.reason);
  return best;
}

loom::FuncOp Callees::resolve(loom::CallOp call, const Use &use) const {
  loom::FuncOp callee = bySymbol.lookup(call.getCallee());
  if (!callee) {
    report(use.location, Diag::UndefinedSymbol,
           use.signature.getBracketed() ? "program" : "function", call.getCallee(),
           suggestion(call.getCallee(), llvm::to_vector(bySymbol.keys()), "@"));
    return {};
  }
  // With no signature it is a stand-in, whose body says what is unsupported.
  std::optional<loom::SignatureType> signature = callee.getSignature();
  if (!signature && !callee.getBody().empty())
    return callee;
  if (signature && !signature->accepts(use.signature)) {
    report(use.location, Diag::SignatureMismatch, call.getCallee(), signature->str(),
           use.signature.str())
            .attachNote(callee.getLoc())
        << "it is defined here";
    return {};
  }
  if (!callee.getFamily())
    return callee;
  return choose(*callee.getFamily(), callee, use);
}

loom::FuncOp Callees::resolve(loom::ApplyOp apply, const Use &use) const {
  auto family = byFamily.find(apply.getCallee());
  if (family == byFamily.end()) {
    report(use.location, Diag::UndefinedSymbol, "template", apply.getCallee(),
           suggestion(apply.getCallee(), llvm::to_vector(byFamily.keys()), "@"));
    return {};
  }
  return choose(apply.getCallee(), family->second, use);
}

} // namespace hrx
