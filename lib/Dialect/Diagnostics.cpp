#include "hrx/Dialect/Diagnostics.h"

#include "hrx/Support/Suggestion.h"

namespace hrx {

namespace {
struct CatalogueEntry {
  StringLiteral name;
  DiagnosticSeverity severity;
  Cause cause;
  const char *format;
};
} // namespace

static constexpr CatalogueEntry catalogue[] = {
#define HRX_DIAGNOSTIC(name, severity, cause, format)                                              \
  {#name, DiagnosticSeverity::severity, Cause::cause, format},
#include "hrx/Dialect/Diagnostics.def"
};

Cause causeOf(Diag diagnostic) { return catalogue[size_t(diagnostic)].cause; }

StringRef diagnosticName(Diag diagnostic) { return catalogue[size_t(diagnostic)].name; }

std::optional<Diag> diagnosticNamed(StringRef name) {
  const auto *entry = std::ranges::find(catalogue, name, &CatalogueEntry::name);
  return entry == std::end(catalogue) ? std::nullopt : std::optional(Diag(entry - catalogue));
}

const char *diagnosticFormat(Diag diagnostic) { return catalogue[size_t(diagnostic)].format; }

InFlightDiagnostic reportText(Location location, Diag diagnostic, const std::string &text) {
  InFlightDiagnostic inFlight =
      location.getContext()->getDiagEngine().emit(location, catalogue[size_t(diagnostic)].severity);
  // So that a handler can tell which it is.
  inFlight.getUnderlyingDiagnostic()->getMetadata().emplace_back(unsigned(diagnostic));
  return std::move(inFlight) << Twine(text);
}

std::optional<Diag> catalogueName(Diagnostic &message) {
  if (message.getMetadata().empty())
    return std::nullopt;
  return Diag(message.getMetadata().front().getAsUnsigned());
}

std::string suggestion(StringRef typed, ArrayRef<StringRef> candidates, StringRef sigil) {
  return didYouMean(typed, candidates, {}, sigil);
}

} // namespace hrx
