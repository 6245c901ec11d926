// The records that hrxc knows at the top level of a file.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace hrx {

enum class RecordKind : uint8_t {
  /// `#name = #encoding`
  Alias,
  Import,
  Target,
  TargetDeclaration,
  Config,
  Global,
  Function,
  FunctionDeclaration,
  /// An implementation of a family.
  Template,
  Family,
  Kernel,
  Program,
  /// Of a kernel or a program.
  LaunchDeclaration,
  Case,
  Scenario,
  Benchmark,
  /// A record for another back end, or text that is no record.
  Unknown,
};

/// Whether records of this kind are for hrx-check, and not for the compiler.
inline bool isTest(RecordKind kind) {
  return kind == RecordKind::Case || kind == RecordKind::Scenario || kind == RecordKind::Benchmark;
}

struct RecordRow {
  llvm::StringRef name;
  RecordKind kind;
  /// An example of what follows the name. Capitals stand for types.
  llvm::StringRef form;
  llvm::StringRef summary;
};

llvm::ArrayRef<RecordRow> recordRows();

/// `Unknown` if no row has this name.
RecordKind recordKind(llvm::StringRef name);

} // namespace hrx
