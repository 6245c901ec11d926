// Turns MLIR's diagnostics into messages about the text that the user wrote.
#pragma once

#include "hrx/Compiler/Message.h"
#include "hrx/Dialect/Loom.h"

#include "llvm/Support/SourceMgr.h"

#include <set>

namespace hrx {

/// While it lives, appends the context's diagnostics to `output`, each distinct one once.
class DiagnosticCollector {
public:
  DiagnosticCollector(MLIRContext *context, std::vector<Message> &output);

  /// `text` must outlive the collector.
  void addBuffer(StringRef name, StringRef text);

  /// Reaching a limit takes long, so it is not worth doing again for another target or variant.
  bool hasSeenLimit() const { return sawLimit; }

private:
  void take(Diagnostic &diagnostic);
  /// Appends the text at its place, then notes on the placeholder and the calls that led there.
  void explain(Location location, const std::string &text, std::vector<Message::Note> &lines);
  std::optional<Message::Place> placeOf(Location location);

  std::vector<Message> &output;
  int64_t errors = 0;
  bool sawLimit = false;
  llvm::SourceMgr sources;
  llvm::StringMap<unsigned> bufferNamed;
  std::set<Message> seen;
  ScopedDiagnosticHandler handler;
};

} // namespace hrx
