#include "DiagnosticCollector.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"

namespace hrx {

/// Generated code can have a line, or a string, of megabytes.
static constexpr size_t shownLength = 400;
static constexpr size_t shownCallers = 8;

static std::string withoutMiddle(const std::string &text) {
  return text.size() <= 2 * shownLength
             ? text
             : text.substr(0, shownLength) + "..." + text.substr(text.size() - shownLength);
}

static Message::Severity severityOf(const Diagnostic &diagnostic) {
  DiagnosticSeverity severity = diagnostic.getSeverity();
  return severity == DiagnosticSeverity::Error     ? Message::Severity::Error
         : severity == DiagnosticSeverity::Warning ? Message::Severity::Warning
                                                   : Message::Severity::Note;
}

/// The name of a value may be wrapped around any kind of location.
static Location withoutNames(Location location) {
  while (auto named = dyn_cast<NameLoc>(location))
    location = named.getChildLoc();
  return location;
}

/// The location itself, then each call that led there, the innermost first.
static SmallVector<Location> callStack(Location location) {
  SmallVector<Location> stack;
  while (auto call = dyn_cast<CallSiteLoc>(withoutNames(location))) {
    stack.push_back(withoutNames(call.getCallee()));
    location = call.getCaller();
  }
  stack.push_back(withoutNames(location));
  return stack;
}

DiagnosticCollector::DiagnosticCollector(MLIRContext *context, std::vector<Message> &output)
    : output(output), handler(context, [this](Diagnostic &diagnostic) { take(diagnostic); }) {}

void DiagnosticCollector::addBuffer(StringRef name, StringRef text) {
  bufferNamed[name] = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, name, /*RequiresNullTerminator=*/false), {});
}

void DiagnosticCollector::take(Diagnostic &diagnostic) {
  std::optional<Diag> name = catalogueName(diagnostic);
  sawLimit |= name == Diag::LimitExceeded;
  if (errors > limits::reportedErrors)
    return;

  std::vector<Message::Note> lines;
  explain(diagnostic.getLocation(), diagnostic.str(), lines);
  for (Diagnostic &note : diagnostic.getNotes())
    explain(note.getLocation(), note.str(), lines);
  Message message{.id = name ? diagnosticName(*name).str() : "",
                  .severity = severityOf(diagnostic),
                  .place = lines.front().place,
                  .text = lines.front().text,
                  .notes = {lines.begin() + 1, lines.end()}};
  if (!seen.insert(message).second)
    return;
  errors += message.severity == Message::Severity::Error;
  if (errors > limits::reportedErrors)
    message = {.severity = Message::Severity::Note, .text = "more errors are not shown"};
  output.push_back(std::move(message));
}

void DiagnosticCollector::explain(Location location, const std::string &text,
                                  std::vector<Message::Note> &lines) {
  auto add = [&](Location at, const std::string &words) {
    lines.push_back({placeOf(at), withoutMiddle(words)});
  };
  SmallVector<Location> stack = callStack(location);
  auto filled = dyn_cast<FusedLoc>(stack.front());
  if (auto placeholder = filled ? dyn_cast_if_present<StringAttr>(filled.getMetadata()) : nullptr) {
    add(filled.getLocations().front(), text + " (in the text of " + placeholder.str() + ")");
    add(filled.getLocations().back(), "the text is");
  } else {
    add(stack.front(), text);
  }
  for (Location caller : ArrayRef(stack).drop_front().take_front(shownCallers))
    add(caller, "called from here");
}

std::optional<Message::Place> DiagnosticCollector::placeOf(Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  if (!position)
    return std::nullopt;
  Message::Place place{position.getFilename().str(), position.getLine(), position.getColumn()};
  unsigned buffer = bufferNamed.lookup(place.file);
  SMLoc at = buffer ? sources.FindLocForLineAndColumn(buffer, place.line, place.column) : SMLoc();
  if (!at.isValid())
    return place;

  llvm::SMDiagnostic found = sources.GetMessage(at, llvm::SourceMgr::DK_Note, "");
  StringRef line = found.getLineContents();
  size_t offset = found.getColumnNo();
  size_t start = line.size() > shownLength ? offset - std::min(offset, shownLength / 2) : 0;
  place.column = offset + 1;
  place.quote = line.substr(start, shownLength);
  place.quoteColumn = start + 1;
  return place;
}

} // namespace hrx
