// A pass on the module. `needs` is a `Form` of LoomPass.h: IR that has not come so far is refused.
include "mlir/Pass/PassBase.td"

class LoomPass<string name, string needs = "Specialized">
    : PassBase<name, "::hrx::LoomPass<::hrx::Form::" # needs # ">">;
