// Files of GPU code: one ELF code object, or a clang offload bundle of several.
#pragma once

#include "hrx/Artifact/Manifest.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hrx {

/// The code object for one target. Its bytes belong to the caller.
struct BundleSlice {
  /// Such as `gfx1100` or `gfx942:xnack-`.
  std::string target;
  std::string_view bytes;
};

std::string writeBundle(std::span<const BundleSlice> slices);

/// Whether the file starts as a bundle does, compressed or not.
bool isBundle(std::string_view file);

/// The AMD GPU entries, in the file's order.
Result<std::vector<BundleSlice>> readBundle(std::string_view file);

struct CodeObject : BundleSlice {
  Manifest manifest;
  /// As stored, with the keys that this release does not know.
  std::string_view manifestJson;
};

/// Every code object of a bare ELF file or a bundle: at least one.
Result<std::vector<CodeObject>> readCodeObjects(std::string_view file);

/// The object as HSA's loader needs it. That looks for kernels in the static symbol table alone, so
/// a stripped object gets one, which holds its dynamic symbols.
std::string withSymbolTable(const CodeObject &object);

} // namespace hrx
