#include "Gpu.h"
#include "hrx/Artifact/Selection.h"

namespace hrx::runtime {

std::shared_ptr<Module> Gpu::loadFile(std::string_view file) {
  std::vector<CodeObject> objects = valueOrThrow(readCodeObjects(file), HRX_ERROR_INVALID_FILE);
  return load(*valueOrThrow(selectCodeObject(objects, targets), HRX_ERROR_WRONG_TARGET));
}

} // namespace hrx::runtime
