#include "hrx/Compiler/Message.h"

#include "llvm/Support/SourceMgr.h"

namespace hrx {

using llvm::SourceMgr;

static SourceMgr::DiagKind kindOf(Message::Severity severity) {
  return severity == Message::Severity::Error     ? SourceMgr::DK_Error
         : severity == Message::Severity::Warning ? SourceMgr::DK_Warning
                                                  : SourceMgr::DK_Note;
}

static void print(const std::optional<Message::Place> &place, SourceMgr::DiagKind kind,
                  llvm::StringRef text, llvm::raw_ostream &out) {
  if (!place)
    return llvm::SMDiagnostic("hrxc", kind, text).print(nullptr, out, /*ShowColors=*/false);
  // LLVM would print the caret's column, which is not the place's if the line was clipped.
  out << place->file << ':' << place->line << ':' << place->column << ": ";
  llvm::SMDiagnostic(SourceMgr(), {}, "", 0, int(place->column - place->quoteColumn), kind, text,
                     place->quote, {})
      .print(nullptr, out, /*ShowColors=*/false);
}

std::string formatMessages(std::span<const Message> messages) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const Message &message : messages) {
    print(message.place, kindOf(message.severity), message.text, out);
    for (const Message::Note &note : message.notes)
      print(note.place, SourceMgr::DK_Note, note.text, out);
  }
  return text;
}

} // namespace hrx
