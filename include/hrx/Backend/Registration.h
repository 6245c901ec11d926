#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace hrx {

/// Lets the lowering passes find each chip's instructions, in contexts that have this registry.
void registerBackends(mlir::DialectRegistry &registry);

} // namespace hrx
