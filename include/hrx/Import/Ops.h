// What the op table says of each op, for the manual and for editors.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace hrx {

struct OpDescription {
  llvm::StringRef name;
  /// An example of what follows the name. Capitals stand for types.
  llvm::StringRef form;
  /// In Markdown.
  llvm::StringRef summary;
  /// Its heading in the manual.
  llvm::StringRef topic;
};

/// The ops that can be compiled, topic by topic.
llvm::ArrayRef<OpDescription> describeOps();

/// Their names, sorted.
std::vector<std::string> supportedOps();

} // namespace hrx
