// Shows diagnostics against the text that the user wrote.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SourceMgr.h"

namespace hrx {

/// While it lives, appends the context's diagnostics to `output`, each distinct one once.
class DiagnosticPrinter {
public:
  DiagnosticPrinter(MLIRContext *context, std::vector<std::string> &output);

  /// `text` must outlive the printer.
  void addBuffer(StringRef name, StringRef text);

  /// Reaching a limit takes long, so it is not worth doing again for another target or variant.
  bool hasSeenLimit() const { return sawLimit; }

private:
  void take(Diagnostic &diagnostic);
  void print(Location location, DiagnosticSeverity severity, const Twine &message,
             raw_ostream &out);
  void printLine(Location location, llvm::SourceMgr::DiagKind kind, const Twine &message,
                 raw_ostream &out);

  std::vector<std::string> &output;
  int64_t errors = 0;
  bool sawLimit = false;
  llvm::SourceMgr sources;
  llvm::StringMap<unsigned> bufferNamed;
  llvm::StringSet<> printed;
  ScopedDiagnosticHandler handler;
};

} // namespace hrx
