#include "Command.h"
#include "Gpu.h"

namespace hrx::runtime {

void Batch::add(const Dispatch &dispatch) {
  footprint.add(dispatch.uses);
  owners.insert(owners.end(), dispatch.owners.begin(), dispatch.owners.end());
  if (dispatch.isTransfer) {
    ++transfers;
  } else {
    ++dispatches;
    kernels.insert(dispatch.kernel->entry.name);
  }
}

} // namespace hrx::runtime
