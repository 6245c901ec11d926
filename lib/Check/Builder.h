// Compiles what a case calls.
#pragma once

#include "Suite.h"

#include "hrx/Support/Result.h"

#include <set>

namespace hrx::check {

enum class Build : uint8_t { Plain, Sanitized };

/// A function is called through a kernel of one work-item. That kernel takes the function's
/// arguments, then a buffer in which it leaves each result this many bytes after the last.
inline constexpr uint64_t resultPitch = 8;

/// Loom text for that kernel; empty if the call is not of a function.
std::string wrapperFor(const Case &test, const Call &call);

class Builder {
public:
  Builder(const Job &job, const Records &records, std::ostream &messages);

  /// A code object with just the callee. It is compiled from the records that it reaches, so a
  /// file's other kernels neither slow it down nor make it fail.
  Result<std::string> build(const Callee &callee, const std::string &wrapper,
                            const std::string &target, Build build);

private:
  bool readsWhole(const std::string &target);
  /// Kernels may share a fault, and each is built twice. The user sees a message once.
  void show(ArrayRef<Message> diagnostics);

  const Job &job;
  /// The job without its sources and configuration.
  Job settings;
  const Records &records;
  std::ostream &messages;
  std::set<Message> shown;
  std::optional<bool> isWholeValid;
};

} // namespace hrx::check
