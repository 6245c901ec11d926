// Checks a caller's number against an argument's type and declared range.
#pragma once

#include "hrx/Artifact/ArgumentType.h"
#include "hrx/Artifact/Manifest.h"
#include "hrx/hrx.h"

namespace hrx::runtime {

class ScalarParameter {
public:
  /// `label` starts each message. `size` is that of the slot, in bytes.
  ScalarParameter(std::string label, const DataType &type, uint32_t size, ValueLimits limits);

  /// Returns the value that formulas use: an integer sign-extended, or a float's encoding.
  int64_t convert(const hrx_value &value) const;

  /// Returns the allowed value nearest to `wanted`, in the same form, or 0 for a float.
  int64_t nearest(int64_t wanted) const;

private:
  int64_t convertInteger(int64_t given) const;
  uint64_t convertFloat(double given) const;

  std::string label;
  const DataType *type;
  unsigned bits;
  /// What the type can hold.
  int64_t lowest;
  int64_t highest;
  ValueLimits limits;
};

} // namespace hrx::runtime
