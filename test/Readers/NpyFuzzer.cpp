// An array that is read has the size that its shape gives, and survives being saved.
#include "Fuzzer.h"

#include "hrx/Host/Array.h"

#include <sstream>

using namespace hrx;
using namespace hrx::host;

static void fuzz(std::string_view file) {
  Result<Array> array = decodeNpy(file);
  if (!array)
    return DEMAND(!array.failure().message.empty());
  Result<uint64_t> size = byteSize(*array->type, array->shape);
  DEMAND(size && *size == array->bytes.size());

  Result<Array> again = decodeNpy(encodeNpy(*array));
  DEMAND(again && again->type == array->type && again->shape == array->shape &&
         again->bytes == array->bytes);
  std::ostringstream printed;
  printElements(printed, *array);
  DEMAND(printed.view().empty() == array->bytes.empty());
}
