// What hrx-einsum does.
#pragma once

#include "hrx/Einsum/Plan.h"
#include "hrx/Host/Devices.h"

#include <map>

namespace hrx::run {

struct EinsumCommand {
  /// By the names of the plan's arguments.
  template <typename T> using Named = std::map<std::string, T>;

  /// Whether the output is the plan's source, and not its result.
  bool writesPlan() const { return outputPath == "-" || outputPath.ends_with(".loom"); }

  /// Without its operands, and what the fields below say of them.
  einsum::Request request;
  /// Each is a path or, for a plan only, a shape and type such as `128x64xf16`.
  std::vector<std::string> inputs;
  std::optional<std::string> addend;
  bool hasFiles = true;
  Named<einsum::Type> types;
  Named<einsum::Unary> unaries;
  Named<std::vector<int64_t>> shapes, strides;
  /// Any that is left out is 1.
  Named<double> scalars;
  std::string outputPath;
  host::DeviceChoice device;
};

Result<std::vector<int64_t>> parseNumbers(std::string_view list, char separator);

/// Whether the options fit together, whatever the files hold.
Status checkEinsum(const EinsumCommand &command);

/// `out` stands for standard output.
Status runEinsum(const EinsumCommand &command, std::ostream &out, std::ostream &notes);

} // namespace hrx::run
