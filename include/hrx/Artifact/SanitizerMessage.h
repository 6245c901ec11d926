#pragma once

#include "hrx/Artifact/Manifest.h"
#include "hrx/Artifact/SanitizerReport.h"

namespace hrx {

/// A report in the compiler's `file:line:col: error:` form, with notes on further lines.
std::string describeReport(const SanitizerReport &report, const Manifest &manifest);

} // namespace hrx
