// What the host must work out and check before a launch, in the manifest's formula language.
#pragma once

#include "hrx/Analysis/Fact.h"

namespace hrx {

/// The preconditions on the arguments of one of a kernel's regions.
struct Preconditions {
  /// For each argument, the range and divisor that literal predicates ask for.
  std::vector<Fact> limits;
  /// All other conditions.
  std::vector<std::string> formulas;
};

struct HostFormulas {
  std::array<std::string, 3> workgroups;
  Preconditions workload;
  Preconditions arguments;
};

/// The kernel must be specialised. Reports an op that no formula can express.
FailureOr<HostFormulas> deriveHostFormulas(loom::KernelOp kernel);

} // namespace hrx
