#include "hrx/Dialect/Diagnostics.h"

namespace hrx {

namespace {
struct CatalogueEntry {
  DiagnosticSeverity severity;
  const char *format;
};
} // namespace

static constexpr CatalogueEntry catalogue[] = {
#define HRX_DIAGNOSTIC(name, severity, format) {DiagnosticSeverity::severity, format},
#include "hrx/Dialect/Diagnostics.def"
};

const char *diagnosticFormat(Diag diagnostic) { return catalogue[size_t(diagnostic)].format; }

InFlightDiagnostic reportText(Location location, Diag diagnostic, const std::string &text) {
  return location.getContext()->getDiagEngine().emit(location,
                                                     catalogue[size_t(diagnostic)].severity)
         << Twine(text);
}

std::string suggestion(StringRef typed, ArrayRef<StringRef> candidates, StringRef sigil) {
  StringRef nearest;
  unsigned least = std::min<unsigned>(typed.size() / 3, 2) + 1;
  for (StringRef candidate : candidates) {
    unsigned distance = typed.edit_distance(candidate, /*AllowReplacements=*/true, least);
    if (distance < least || (distance == least && !nearest.empty() && candidate < nearest)) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : ("; did you mean '" + sigil + nearest + "'?").str();
}

} // namespace hrx
