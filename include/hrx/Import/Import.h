// From Loom text to the `loom` dialect.
#pragma once

#include "hrx/Dialect/Loom.h"
#include "hrx/Syntax/Source.h"

namespace hrx {

/// Appends the records of the input files to `module`. `command.def`s are skipped if there are
/// `roots` and they name only kernels.
LogicalResult importSources(ArrayRef<Source> sources, ModuleOp module,
                            ArrayRef<std::string> roots = {});

/// A config value given as text: a literal or an encoding, or else the text itself.
Attribute parseBinding(StringRef text, MLIRContext *context);

} // namespace hrx
