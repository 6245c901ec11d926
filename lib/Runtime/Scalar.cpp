#include "Scalar.h"
#include "Error.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hrx::runtime {

using std::to_string;

ScalarParameter::ScalarParameter(std::string label, const DataType &type, uint32_t size,
                                 ValueLimits limits)
    : label(std::move(label)), type(&type), bits(std::min<unsigned>(type.bits, size * 8)),
      lowest(INT64_MIN >> (64 - bits)), highest(~lowest), limits(limits) {
  if (type.kind == DataType::Offset || bits == 1)
    lowest = 0;
  if (type.kind != DataType::Index && bits < 64)
    highest = highest * 2 + 1;
}

int64_t ScalarParameter::convertInteger(int64_t given) const {
  auto refuseValue = [&](const std::string &wanted) {
    refuse(label + " must be " + wanted + ", but is " + to_string(given));
  };
  if (given < lowest || given > highest)
    refuseValue("from " + to_string(lowest) + " to " + to_string(highest) + " to fit its type, " +
                std::string(type->name));
  int64_t value = lowest < 0 ? given << (64 - bits) >> (64 - bits) : given;
  if (value < limits.min.value_or(value) || value > limits.max.value_or(value))
    refuseValue(!limits.max   ? "at least " + to_string(*limits.min)
                : !limits.min ? "at most " + to_string(*limits.max)
                              : "from " + to_string(*limits.min) + " to " + to_string(*limits.max));
  if (limits.multipleOf != 1 && value % limits.multipleOf != 0)
    refuseValue("a multiple of " + to_string(limits.multipleOf));
  return value;
}

int64_t ScalarParameter::nearest(int64_t wanted) const {
  int64_t least = std::max(lowest, limits.min.value_or(lowest));
  int64_t most = std::min(lowest < 0 ? ~lowest : highest, limits.max.value_or(highest));
  if (!type->isInteger() || least > most)
    return 0;
  __int128 value = std::clamp(wanted, least, most), step = limits.multipleOf;
  value += (step - value % step) % step;
  return int64_t(value > most ? value - step : value);
}

uint64_t ScalarParameter::convertFloat(double given) const {
  uint64_t encoded = encodeFloat(*type, given);
  if (double held = decodeFloat(*type, encoded);
      !std::isfinite(held) && held != given && !std::isnan(given)) {
    char text[32];
    refuse(label + " is " + std::string(text, std::to_chars(text, std::end(text), given).ptr) +
           ", which is too large for " + std::string(type->name));
  }
  return encoded;
}

int64_t ScalarParameter::convert(const hrx_value &value) const {
  if (type->isInteger()) {
    if (value.kind != HRX_VALUE_INTEGER)
      refuse(label + " has type " + std::string(type->name) + ", and needs an integer");
    return convertInteger(value.as.integer);
  }
  switch (value.kind) {
  case HRX_VALUE_INTEGER:
    return convertFloat(static_cast<double>(value.as.integer));
  case HRX_VALUE_FLOAT:
    return convertFloat(value.as.real);
  case HRX_VALUE_BITS:
    if (bits < 64 && value.as.bits >> bits != 0)
      refuse(label + " has type " + std::string(type->name) + ", but was given more than " +
             to_string(bits) + " bits");
    return value.as.bits;
  default:
    refuse(label + " has type " + std::string(type->name) + ", and needs a number");
  }
}

} // namespace hrx::runtime
