// Which ops exist: those that the families register, and those that hrxc knows only by name.
#include "Parser.h"

#include "hrx/Syntax/Parse.h"

namespace hrx {

const OpTable &opTable() {
  static const OpTable table = [] {
    OpTable ops(512);
    for (auto *add :
         {addAccessOps, addAtomicOps, addBufferOps, addCallOps, addCollectiveOps, addControlFlowOps,
          addConversionOps, addElementwiseOps, addEncodingOps, addFragmentOps, addPackingOps,
          addPredicateOps, addReductionOps, addVectorOps})
      add(ops);
    return ops;
  }();
  return table;
}

ArrayRef<StringRef> terminatorNames() {
  static constexpr StringRef names[] = {"func.return",   "kernel.launch.config",
                                        "kernel.return", "scf.condition",
                                        "scf.yield",     "template.return"};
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

/// Other back ends, host runtime objects and the internals of AMD's compiler.
static constexpr StringRef outOfScopePrefixes[] = {
    "group.",    "hal.",  "ireevm.", "llvmir.",        "low.",   "metadata.", "pass.",
    "pipeline.", "pool.", "ref.",    "sanitizer.race", "spirv.", "tensor.",   "test.",
    "tile.",     "type.", "vm.",     "xdna.",          "aie",    "wasm.",     "x86."};

static constexpr StringRef notBuiltPrefixes[] = {"buffer.compare",
                                                 "buffer.copy",
                                                 "buffer.fill",
                                                 "buffer.length",
                                                 "cfg.",
                                                 "check.",
                                                 "command.",
                                                 "encoding.assume.",
                                                 "encoding.isa",
                                                 "encoding.matches",
                                                 "func.location",
                                                 "func.ukernel",
                                                 "global.",
                                                 "kernel.async.",
                                                 "kernel.cluster.",
                                                 "kernel.dispatch",
                                                 "kernel.launch",
                                                 "kernel.tensor.",
                                                 "sanitizer.assert.access",
                                                 "sanitizer.assert.layout",
                                                 "template.ukernel",
                                                 "vector.decode",
                                                 "vector.dot4f8",
                                                 "vector.empty",
                                                 "vector.encode",
                                                 "vector.transform"};

void Parser::failUnknownOp(const Token &name) {
  auto isPrefix = [&](StringRef prefix) { return name.text.starts_with(prefix); };
  if (llvm::is_contained(terminatorNames(), name.text))
    fail(name, Diag::MisplacedOp, name.text, "in this region");
  if (llvm::is_contained(recordNames(), name.text))
    fail(name, Diag::MisplacedOp, name.text, "inside a region; is a '}' missing?");
  if (opTable().contains(name.text))
    fail(name, Diag::MisplacedOp, name.text, "outside a function or kernel");
  bool outOfScope = llvm::any_of(outOfScopePrefixes, isPrefix);
  if (outOfScope || llvm::any_of(notBuiltPrefixes, isPrefix))
    throw Unsupported{locate(name), "'" + name.text.str() + "'", outOfScope};
  std::vector<std::string> known = supportedOps();
  fail(name, Diag::UnknownOp, name.text,
       suggestion(name.text, SmallVector<StringRef>(known.begin(), known.end())));
}

} // namespace hrx
