#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace hrx::einsum {

std::string formatText(fmt::string_view pattern, fmt::format_args arguments);

/// `fmt::format`, whose implementation only Text.cpp has to compile.
template <typename... Arguments>
std::string text(fmt::string_view pattern, const Arguments &...arguments) {
  return formatText(pattern, fmt::make_format_args(arguments...));
}

/// Such as "1 label" or "3 labels".
std::string counted(size_t count, std::string_view noun);

std::string spellNumbers(const std::vector<int64_t> &numbers, std::string_view separator);

/// Comment lines that fit the page, each after `indent`.
std::string commentLines(std::string_view words, std::string_view indent = "");

} // namespace hrx::einsum
