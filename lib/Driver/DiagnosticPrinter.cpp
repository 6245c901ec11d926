#include "DiagnosticPrinter.h"

namespace hrx {

using llvm::SourceMgr;

DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, std::vector<std::string> &output)
    : handler(context, [this, &output](Diagnostic &diagnostic) {
        std::string text;
        llvm::raw_string_ostream out(text);
        print(diagnostic.getLocation(), diagnostic.getSeverity(), diagnostic.str(), out);
        for (Diagnostic &note : diagnostic.getNotes())
          print(note.getLocation(), note.getSeverity(), note.str(), out);
        if (printed.insert(text).second)
          output.push_back(text);
        return success();
      }) {}

void DiagnosticPrinter::addBuffer(StringRef name, StringRef text) {
  bufferNamed[name] = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, name, /*RequiresNullTerminator=*/false), {});
}

void DiagnosticPrinter::printLine(Location location, SourceMgr::DiagKind kind, const Twine &message,
                                  raw_ostream &out) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  unsigned buffer = position ? bufferNamed.lookup(position.getFilename()) : 0;
  SMLoc at = buffer
                 ? sources.FindLocForLineAndColumn(buffer, position.getLine(), position.getColumn())
                 : SMLoc();
  llvm::SMDiagnostic diagnostic("hrxc", kind, message.str());
  if (at.isValid())
    diagnostic = sources.GetMessage(at, kind, message);
  else if (position)
    diagnostic = llvm::SMDiagnostic(sources, at, position.getFilename(), int(position.getLine()),
                                    int(position.getColumn()) - 1, kind, message.str(), "", {});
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
