// Integer formulas: launch shapes and argument conditions in a manifest, and `--let`.
#pragma once

#include "hrx/Support/Result.h"

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hrx {

struct DataType;

/// An expression over named signed 64-bit integers.
///
/// The operators and their precedence are C's: `?: || && | ^ & == != < <= > >= << >> + - * / %`
/// and unary `- ! ~`. `?:`, `&&` and `||` evaluate only what they need. docs/reference/manifest.md
/// lists the functions.
/// A name is an identifier, or `%` and a Loom value name, which may hold `-` and `$` or be
/// all digits; `%n` and `n` are the same name.
class Formula {
public:
  /// Deeper brackets, operands or branches are refused. A chain like `a + b + c` is one level.
  static constexpr int maxNesting = 256;

  /// The constant 0.
  Formula();

  /// Every name in `text` must be one of `names`.
  static Result<Formula> parse(std::string_view text, std::span<const std::string> names);

  /// `values` follows the `names` given to `parse`. Overflow and division by zero fail.
  /// Allocates only on failure.
  Result<int64_t> evaluate(std::span<const int64_t> values) const;

  /// Whether the formula mentions the name at this position of `names`.
  bool reads(size_t name) const;

  /// A C expression over `values`, which follow the names. It clears a variable `ok` where
  /// `evaluate` would fail. `functions` gains the definitions of what it calls, named with
  /// `prefix`.
  std::string toC(std::span<const std::string> values, const std::string &prefix,
                  std::set<std::string> &functions) const;

  const std::string &text() const { return source; }

  /// The first `schema_version` of the manifest that has all the functions that it calls.
  int schemaVersion() const { return version; }

  /// For messages: a condition as its source states it. Empty if `text` says it as well.
  std::string wording;

  const std::string &describe() const { return wording.empty() ? source : wording; }

private:
  enum class Op : uint8_t;
  class Parser;

  /// One instruction of a stack machine.
  struct Step {
    Op op;
    /// A constant, a name's position or a jump's destination.
    int64_t operand;
  };

  std::string source;
  std::vector<Step> steps;
  int version = 1;
};

/// As a C expression.
std::string cInteger(int64_t value);

/// A C expression that does what `encodeFloat` does to the `double` called `value`. It clears `ok`
/// for a number that is too large for the type. The rest is as for `Formula::toC`.
std::string cFloatEncoding(const DataType &type, const std::string &value,
                           const std::string &prefix, std::set<std::string> &functions);

} // namespace hrx
