// The compiler as one function from texts to texts. It touches no files.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace hrx {

struct SourceFile {
  /// For messages only: it does not change the output.
  std::string name;
  std::string text;
};

enum class Emit : uint8_t { Hsaco, Asm, Llvm, Mlir, Loom };

/// Everything that the output depends on.
struct Job {
  using Bindings = std::map<std::string, std::string>;

  std::vector<SourceFile> sources;
  /// Placeholders: their texts, and formulas for others.
  Bindings defines;
  Bindings lets;
  Bindings config;
  /// The kernels to compile; all if there are none.
  std::vector<std::string> roots;
  /// If there are none, those that the sources name.
  std::vector<std::string> targets;
  Emit emit = Emit::Hsaco;
};

struct Compilation {
  bool succeeded = false;
  /// Errors and warnings, as they are to be shown.
  std::string diagnostics;
  std::string output;
  /// JSON; only for `Emit::Hsaco`.
  std::string manifest;
};

Compilation compile(const Job &job);

} // namespace hrx
