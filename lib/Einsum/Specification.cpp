#include "Specification.h"
#include "hrx/Einsum/Text.h"

#include <map>

namespace hrx::einsum {

namespace {
class Reader {
public:
  explicit Reader(std::string_view subscripts) : whole(subscripts), rest(subscripts) {}

  bool accept(std::string_view token) {
    while (rest.starts_with(' '))
      rest.remove_prefix(1);
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  /// (letter | `...`)*, with one `...` at most.
  Term term() {
    for (Term term;;) {
      if (!term.ellipsis && accept("...")) {
        term.ellipsis = term.labels.size();
      } else if (accept("") && !rest.empty() && isLetter(rest.front())) {
        term.labels += rest.front();
        rest.remove_prefix(1);
      } else {
        return term;
      }
    }
  }

  Status expectEnd(std::string_view expected) const {
    if (rest.empty())
      return {};
    return Failure{text("at column {} of '{}': {}", whole.size() - rest.size() + 1, whole,
                        rest.starts_with("...") ? "a term may have only one '...'"
                                                : text("expected {}", expected))};
  }

private:
  static bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

  std::string_view whole, rest;
};
} // namespace

static Term implicitOutput(const std::vector<Term> &inputs) {
  std::map<char, size_t> occurrences;
  for (const Term &input : inputs)
    for (char label : input.labels)
      ++occurrences[label];
  Term output{.ellipsis = 0};
  for (auto [label, count] : occurrences)
    if (count == 1)
      output.labels += label;
  return output;
}

Result<Specification> parseSpecification(std::string_view subscripts) {
  Reader reader(subscripts);
  Specification specification;
  do
    specification.inputs.push_back(reader.term());
  while (reader.accept(","));
  bool hasArrow = reader.accept("->");
  specification.output = hasArrow ? reader.term() : implicitOutput(specification.inputs);
  HRX_TRY(reader.expectEnd(hasArrow ? "a letter or '...'" : "a letter, '...', ',' or '->'"));
  return specification;
}

Result<Term> parseTerm(std::string_view subscripts) {
  Reader reader(subscripts);
  Term term = reader.term();
  HRX_TRY(reader.expectEnd("a letter or '...'"));
  return term;
}

} // namespace hrx::einsum
