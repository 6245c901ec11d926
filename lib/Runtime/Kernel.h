// Turns a caller's arguments into a dispatch, as the manifest prescribes.
#pragma once

#include "BufferChecks.h"
#include "Gpu.h"
#include "Scalar.h"

namespace hrx::runtime {

struct Launch {
  std::span<const hrx_value> args;
  /// If this is empty, each workload argument takes its default.
  std::span<const hrx_value> workload;
  /// If this is set, it is the grid, and the workload is not used.
  const std::array<int64_t, 3> *workgroups = nullptr;
};

/// Reused from one launch to the next, so that none allocates.
struct LaunchScratch {
  Dispatch dispatch;
  /// The values that formulas use for the arguments, and for the workload.
  std::vector<int64_t> arguments;
  std::vector<int64_t> values;
  std::vector<size_t> omitted;
  BufferChecks buffers;
};

class Kernel {
public:
  /// `entry` is one of the module's.
  Kernel(const Module &module, const KernelEntry &entry);

  /// Fills in `scratch.dispatch`. Returns false if the grid is empty.
  bool prepare(const Launch &launch, LaunchScratch &scratch) const;

  /// The part of `prepare` that ignores the buffers. Unless the grid is empty, `scratch.buffers`
  /// then knows what the launch touches.
  bool measure(const Launch &launch, LaunchScratch &scratch) const;

private:
  struct Parameter {
    std::string label;
    /// Empty for a buffer.
    std::optional<ScalarParameter> scalar;
  };
  struct WorkloadParameter {
    std::string label;
    ScalarParameter scalar;
    /// The position of the launch argument of the same name, whose value is the default.
    std::optional<size_t> fallback;
    bool shapesGrid;
  };

  void describeParameters();

  void convertScalars(std::span<const hrx_value> args, LaunchScratch &scratch) const;
  uint64_t bindBuffer(size_t position, const hrx_value &value, bool runs,
                      LaunchScratch &scratch) const;
  void bindWorkload(const Launch &launch, LaunchScratch &scratch) const;
  void completeWorkload(LaunchScratch &scratch) const;
  bool checkGrid(const std::array<int64_t, 3> &counts) const;
  int64_t evaluate(const Formula &formula, std::span<const int64_t> values) const;

  /// It keeps the module, and so `entry`, alive.
  std::shared_ptr<const LoadedKernel> loaded;
  const KernelEntry &entry;
  const Gpu &gpu;
  std::string title;
  std::vector<Parameter> parameters;
  std::vector<WorkloadParameter> workloadParameters;
};

} // namespace hrx::runtime
