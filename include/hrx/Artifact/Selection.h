// Picks the code object for a device, and the entry for a name and variant key.
#pragma once

#include "hrx/Artifact/CodeObject.h"

namespace hrx {

using VariantKey = std::map<std::string, std::string>;

/// Such as `{ROWS=8, TYPE=f32}`.
std::string describeVariant(const VariantKey &key);

/// `deviceTargets` is what the device runs, best first: its chip, such as
/// `gfx942:sramecc+:xnack-`, then its generic family. Among the objects for one of these, the one
/// that fixes the most features wins.
Result<const CodeObject *> selectCodeObject(std::span<const CodeObject> objects,
                                            std::span<const std::string> deviceTargets);

/// An empty name stands for the only name there is. The key need only tell the variants apart.
Result<const KernelEntry *> selectKernel(const Manifest &manifest, std::string_view name,
                                         const VariantKey &key);

/// An empty name stands for the only public program, or else the only one.
Result<const ProgramEntry *> selectProgram(const Manifest &manifest, std::string_view name,
                                           const VariantKey &key);

} // namespace hrx
