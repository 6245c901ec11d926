// Every message that the compiler gives about a user's input, by name.
#pragma once

#include "hrx/Dialect/Loom.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx {

enum class Diag : uint8_t {
#define HRX_DIAGNOSTIC(name, severity, cause, format) name,
#include "hrx/Dialect/Diagnostics.def"
};

/// Why a diagnostic arises, and so whether the same source could compile without it.
enum class Cause : uint8_t {
  /// What was given is at fault.
  Input,
  /// The code may be valid, but cannot be built for this target or with these options.
  Options,
  /// A value is needed at compile time, which a caller of the code may supply.
  UnknownValue,
};

Cause causeOf(Diag diagnostic);

StringRef diagnosticName(Diag diagnostic);
std::optional<Diag> diagnosticNamed(StringRef name);

const char *diagnosticFormat(Diag diagnostic);

/// Notes can be attached to the result, which converts to `failure()`.
InFlightDiagnostic reportText(Location location, Diag diagnostic, const std::string &text);

template <typename... Args>
InFlightDiagnostic report(Location location, Diag diagnostic, const Args &...args) {
  return reportText(location, diagnostic, llvm::formatv(diagnosticFormat(diagnostic), args...));
}

/// Empty for a message that is not from the catalogue.
std::optional<Diag> catalogueName(Diagnostic &message);

/// "; did you mean 'x'?" for the candidate nearest to `typed`, or nothing if none is near.
std::string suggestion(StringRef typed, ArrayRef<StringRef> candidates, StringRef sigil = "");

} // namespace hrx
