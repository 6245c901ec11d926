// What the manifest says of a kernel's buffers, worked out for one launch.
#pragma once

#include "Hazards.h"
#include "hrx/Artifact/Manifest.h"

namespace hrx::runtime {

/// Reused from one launch to the next, so that none allocates.
class BufferChecks {
public:
  /// `arguments` has the value that formulas use for each argument. The grid must not be empty.
  void begin(const KernelEntry &entry, std::span<const int64_t> arguments,
             const std::array<int64_t, 3> &workgroups);

  /// Appends the parts of `slice` that the launch may touch through this argument.
  void findUses(size_t position, Use slice, std::vector<Use> &uses) const;

  /// Refuses a slice that is too short or not aligned, or that surely breaks a promise of
  /// `noalias` with one that was checked before. `label` starts each message.
  void check(size_t position, Use slice, bool isUsed, const std::string &label);

private:
  struct Unshared {
    size_t position;
    Use use;
  };

  std::optional<int64_t> evaluate(const Formula &formula) const;
  void checkSize(size_t position, Use slice, const std::string &label);
  void checkAlignment(const AddressAlignment &alignment, uint64_t address,
                      const std::string &label) const;
  void claim(Unshared claimed, const std::string &label);

  const KernelEntry *entry = nullptr;
  /// There is one for each of `KernelEntry::launchNames`, in that order.
  std::vector<int64_t> values;
  /// The positions of the terms that have no value.
  std::vector<size_t> lacking;
  /// Bytes that are sure to be touched under a promise of `noalias`.
  std::vector<Unshared> unshared;
};

} // namespace hrx::runtime
