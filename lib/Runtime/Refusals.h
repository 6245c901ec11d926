// The errors that kernels and programs have in common.
#pragma once

#include "Error.h"
#include "hrx/Artifact/Manifest.h"
#include "hrx/Support/Join.h"

#include <charconv>

namespace hrx::runtime {

[[noreturn]] inline void refuseFile(const std::string &message) {
  throw hrx_error(HRX_ERROR_INVALID_FILE, message);
}

inline const DataType &typeOf(const std::string &name, const std::string &label) {
  const DataType *type = findArgumentType(name);
  if (!type)
    refuseFile(label + " has type " + name + ", which this release of the loader does not know");
  return *type;
}

/// A formula sees a float as its encoding.
inline std::string spellValue(const std::string &typeName, int64_t value) {
  const DataType &type = *findArgumentType(typeName);
  if (type.kind != DataType::Float)
    return std::to_string(value);
  char text[32];
  double number = decodeFloat(type, value);
  return {text, type.bits == 64 ? std::to_chars(text, std::end(text), number).ptr
                                : std::to_chars(text, std::end(text), float(number)).ptr};
}

[[noreturn]] void refuseCondition(const std::string &title, const Formula &condition,
                                  const auto &arguments, std::span<const int64_t> values) {
  std::vector<std::string> found;
  for (size_t i = 0; i < values.size(); ++i)
    if (condition.reads(i))
      found.push_back(arguments[i].name + " is " + spellValue(arguments[i].type, values[i]));
  refuse(title + " requires " + condition.describe() + (found.empty() ? "" : ", but ") +
         joinText(found, " and "));
}

[[noreturn]] void refuseCount(const std::string &title, const char *kind, const auto &arguments,
                              size_t given) {
  refuse(title + " takes " + std::to_string(arguments.size()) + kind + " (" +
         joinText(arguments, ", ", [](const auto &argument) { return argument.name; }) +
         "), but was given " + std::to_string(given));
}

} // namespace hrx::runtime
