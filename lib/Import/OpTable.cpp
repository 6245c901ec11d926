// Which ops exist: those that the families register, and those that hrxc knows only by name.
#include "Parser.h"

#include "hrx/Import/Import.h"

namespace hrx {

const OpTable &opTable() {
  static const OpTable table = [] {
    OpTable ops(512);
    for (auto *add :
         {addAccessOps, addAtomicOps, addBufferOps, addByteOps, addAsyncCopyOps, addReadOnlyDataOps,
          addCallOps, addCollectiveOps, addCommandOps, addControlFlowOps, addConversionOps,
          addElementwiseOps, addEncodingOps, addFragmentOps, addPackingOps, addPredicateOps,
          addReductionOps, addVectorOps})
      add(ops);
    return ops;
  }();
  return table;
}

ArrayRef<StringRef> terminatorNames() {
  static constexpr StringRef names[] = {
      "command.return",       "command.yield",       "func.return",
      "kernel.launch.config", "kernel.launch.yield", "kernel.return",
      "scf.condition",        "scf.yield",           "template.return"};
  return names;
}

std::vector<std::string> supportedOps() {
  std::vector<std::string> names(recordNames().begin(), recordNames().end());
  names.insert(names.end(), terminatorNames().begin(), terminatorNames().end());
  for (StringRef name : opTable().keys())
    names.emplace_back(name);
  llvm::sort(names);
  return names;
}

/// Other back ends, the host's work and objects, and the internals of AMD's compiler.
static constexpr StringRef outOfScopePrefixes[] = {"aie",
                                                   "channel.",
                                                   "func.ukernel",
                                                   "global.store",
                                                   "global.variable",
                                                   "group.",
                                                   "hal.",
                                                   "ireevm.",
                                                   "llvmir.",
                                                   "low.",
                                                   "metadata.",
                                                   "pass.",
                                                   "pipeline.",
                                                   "pool.",
                                                   "ref.",
                                                   "sanitizer.race",
                                                   "spirv.",
                                                   "template.ukernel",
                                                   "tensor.",
                                                   "test.",
                                                   "tile.",
                                                   "type.",
                                                   "vm.",
                                                   "wasm.",
                                                   "x86.",
                                                   "xdna."};

/// These need gfx1250.
static constexpr StringRef otherChipPrefixes[] = {"kernel.async.cluster.", "kernel.async.tensor.",
                                                  "kernel.cluster.", "kernel.tensor."};

static constexpr StringRef notBuiltPrefixes[] = {"buffer.alloca.init",
                                                 "buffer.compare.address",
                                                 "buffer.compare.null",
                                                 "buffer.distance",
                                                 "buffer.duplicate",
                                                 "buffer.null",
                                                 "buffer.restrict.",
                                                 "cfg.br",
                                                 "cfg.cond_br",
                                                 "cfg.switch",
                                                 "check.",
                                                 "command.",
                                                 "func.location",
                                                 "kernel.dispatch.",
                                                 "kernel.launch.",
                                                 "view.alloca",
                                                 "view.bitcast"};

/// Loom has several ops where other languages have one: `maxnumf` and `maximumf` for `maxf`.
static std::string suggestOp(StringRef typed) {
  std::vector<std::string> known = supportedOps();
  auto forms = llvm::filter_to_vector(known, [&](StringRef op) {
    return op.starts_with(typed.drop_back()) && op.ends_with(typed.take_back());
  });
  constexpr size_t shortestName = 4, mostForms = 4;
  if (typed.split('.').second.size() >= shortestName && forms.size() > 1 &&
      forms.size() <= mostForms)
    return "; did you mean '" + llvm::join(forms, "' or '") + "'?";
  return suggestion(typed, SmallVector<StringRef>(known.begin(), known.end()));
}

void Parser::failUnknownOp(const Token &name) {
  auto isPrefix = [&](StringRef prefix) { return name.text.starts_with(prefix); };
  if (llvm::is_contained(terminatorNames(), name.text))
    fail(name, Diag::MisplacedOp, name.text, "in this region");
  if (llvm::is_contained(recordNames(), name.text))
    fail(name, Diag::MisplacedOp, name.text, "inside a region; is a '}' missing?");
  if (opTable().contains(name.text))
    fail(name, Diag::MisplacedOp, name.text, "outside a function or kernel");
  if (llvm::any_of(outOfScopePrefixes, isPrefix))
    unsupported(name, "'" + name.text + "'", Lack::OutOfScope);
  if (llvm::any_of(otherChipPrefixes, isPrefix))
    unsupported(name, "'" + name.text + "'", Lack::OtherChip);
  if (llvm::any_of(notBuiltPrefixes, isPrefix))
    unsupported(name, "'" + name.text + "'");
  fail(name, Diag::UnknownOp, name.text, suggestOp(name.text));
}

} // namespace hrx
