#include "DiagnosticPrinter.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"

namespace hrx {

using llvm::SourceMgr;

DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, std::vector<std::string> &output)
    : output(output), handler(context, [this](Diagnostic &diagnostic) { take(diagnostic); }) {}

void DiagnosticPrinter::take(Diagnostic &diagnostic) {
  for (const DiagnosticArgument &kind : diagnostic.getMetadata())
    sawLimit |= Diag(kind.getAsUnsigned()) == Diag::LimitExceeded;
  if (errors > limits::reportedErrors)
    return;
  std::string text;
  llvm::raw_string_ostream out(text);
  print(diagnostic.getLocation(), diagnostic.getSeverity(), diagnostic.str(), out);
  for (Diagnostic &note : diagnostic.getNotes())
    print(note.getLocation(), note.getSeverity(), note.str(), out);
  if (!printed.insert(text).second)
    return;
  errors += diagnostic.getSeverity() == DiagnosticSeverity::Error;
  output.push_back(errors > limits::reportedErrors ? "hrxc: note: more errors are not shown\n"
                                                   : text);
}

void DiagnosticPrinter::addBuffer(StringRef name, StringRef text) {
  bufferNamed[name] = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, name, /*RequiresNullTerminator=*/false), {});
}

/// Generated code can have a line, or a string, of megabytes.
static constexpr size_t shownLength = 400;

static std::string withoutMiddle(const std::string &message) {
  return message.size() <= 2 * shownLength ? message
                                           : message.substr(0, shownLength) + "..." +
                                                 message.substr(message.size() - shownLength);
}

/// Shows only the part of a long line that lies around the caret.
static void printClipped(const llvm::SMDiagnostic &diagnostic, raw_ostream &out) {
  StringRef line = diagnostic.getLineContents();
  size_t column = diagnostic.getColumnNo();
  size_t start = column - std::min(column, shownLength / 2);
  out << llvm::formatv("{0}:{1}:{2}: ", diagnostic.getFilename(), diagnostic.getLineNo(),
                       column + 1);
  llvm::SMDiagnostic(*diagnostic.getSourceMgr(), {}, "", 0, int(column - start),
                     diagnostic.getKind(), diagnostic.getMessage(), line.substr(start, shownLength),
                     {})
      .print(nullptr, out, /*ShowColors=*/false);
}

void DiagnosticPrinter::printLine(Location location, SourceMgr::DiagKind kind, const Twine &whole,
                                  raw_ostream &out) {
  std::string message = withoutMiddle(whole.str());
  auto position = location->findInstanceOf<FileLineColLoc>();
  unsigned buffer = position ? bufferNamed.lookup(position.getFilename()) : 0;
  SMLoc at = buffer
                 ? sources.FindLocForLineAndColumn(buffer, position.getLine(), position.getColumn())
                 : SMLoc();
  llvm::SMDiagnostic diagnostic("hrxc", kind, message);
  if (at.isValid())
    diagnostic = sources.GetMessage(at, kind, message);
  else if (position)
    diagnostic = llvm::SMDiagnostic(sources, at, position.getFilename(), int(position.getLine()),
                                    int(position.getColumn()) - 1, kind, message, "", {});
  if (diagnostic.getLineContents().size() > shownLength)
    return printClipped(diagnostic, out);
  diagnostic.print(nullptr, out, /*ShowColors=*/false);
}

void DiagnosticPrinter::print(Location location, DiagnosticSeverity severity, const Twine &message,
                              raw_ostream &out) {
  SmallVector<Location> callers;
  if (auto call = dyn_cast<CallSiteLoc>(location)) {
    location = call.getCallee();
    Location caller = call.getCaller();
    for (; (call = dyn_cast<CallSiteLoc>(caller)); caller = call.getCaller())
      callers.push_back(call.getCallee());
    callers.push_back(caller);
  }

  SourceMgr::DiagKind kind = severity == DiagnosticSeverity::Error     ? SourceMgr::DK_Error
                             : severity == DiagnosticSeverity::Warning ? SourceMgr::DK_Warning
                                                                       : SourceMgr::DK_Note;
  auto replaced = dyn_cast<FusedLoc>(location);
  if (auto placeholder =
          replaced ? dyn_cast_if_present<StringAttr>(replaced.getMetadata()) : nullptr) {
    printLine(replaced.getLocations().front(), kind,
              message + " (in the text of " + placeholder.getValue() + ")", out);
    printLine(replaced.getLocations().back(), SourceMgr::DK_Note, "the text is", out);
  } else {
    printLine(location, kind, message, out);
  }
  constexpr size_t callersShown = 8;
  for (Location caller : ArrayRef(callers).take_front(callersShown))
    printLine(caller, SourceMgr::DK_Note, "called from here", out);
}

} // namespace hrx
