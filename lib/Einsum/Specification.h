// The syntax of numpy.einsum's subscripts.
#pragma once

#include "hrx/Support/Result.h"

#include <vector>

namespace hrx::einsum {

/// The subscripts of one tensor.
struct Term {
  std::string labels;
  /// How many of the labels come before `...`, if it has that.
  std::optional<size_t> ellipsis;
};

struct Specification {
  std::vector<Term> inputs;
  /// Without an arrow: `...`, then the labels that occur once, in sorted order.
  Term output;
};

Result<Specification> parseSpecification(std::string_view subscripts);
Result<Term> parseTerm(std::string_view subscripts);

} // namespace hrx::einsum
