#pragma once

#include "Step.h"

#include "llvm/ADT/ArrayRef.h"

#include <set>
#include <string>
#include <vector>

namespace hrx {

struct Workaround {
  /// Its test in test/Backend/AMDGPU/Workarounds has this name too.
  llvm::StringRef name;
  llvm::StringRef upstreamReport;
  std::vector<Step> steps;
};

llvm::ArrayRef<Workaround> allWorkarounds();

/// The steps of all the others, in the table's order, and then those that clean up after them.
std::vector<Step> workaroundSteps(const std::set<std::string> &leftOut);

} // namespace hrx
