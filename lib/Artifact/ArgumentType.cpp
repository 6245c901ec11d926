#include "hrx/Artifact/ArgumentType.h"

namespace hrx {

const DataType *findArgumentType(std::string_view name) {
  static constexpr DataType buffer{"buffer", DataType::Buffer, 64};
  if (name == buffer.name)
    return &buffer;
  const DataType *scalar = findScalarType(name);
  return scalar && scalar->kind != DataType::Unsigned ? scalar : nullptr;
}

} // namespace hrx
