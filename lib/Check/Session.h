// One open device, with the kernels that have been compiled for it.
#pragma once

#include "Suite.h"

#include "hrx/Artifact/Manifest.h"
#include "hrx/Host/Devices.h"

#include <set>

namespace hrx::check {

/// The compiler repeats a file's errors for each kernel; the user sees them once.
class MessageLog {
public:
  explicit MessageLog(std::ostream &stream) : stream(stream) {}
  void show(const std::string &text);

private:
  std::ostream &stream;
  std::set<std::string> shown;
};

struct LoadedKernel {
  KernelEntry entry;
  Module module;
  Kernel kernel;
};

enum class Build : uint8_t { Plain, Sanitized };

/// A function is called through a kernel of one work-item. That kernel takes the function's
/// arguments, then a buffer in which it leaves each result this many bytes after the last.
inline constexpr uint64_t resultPitch = 8;

class Session {
public:
  Session(Job job, host::ChosenDevice chosen, MessageLog &log);

  /// The kernel that a call launches. Each is compiled alone, so that one which does not compile
  /// fails only the cases that need it.
  const Result<LoadedKernel> &load(const Case &test, const Call &call, Build build);
  /// A module keeps its first report, so one that has given it cannot serve again.
  void unloadSanitized();

  const std::string &target() const { return job.targets.front(); }

  const host::ChosenDevice chosen;
  /// After a fault, a device takes no more work.
  bool isLost = false;

private:
  Result<LoadedKernel> compileAndLoad(const Callee &callee, const std::string &wrapper,
                                      Build build);

  Job job;
  MessageLog &log;
  /// By symbol and wrapper.
  std::map<std::tuple<std::string, std::string, Build>, Result<LoadedKernel>> kernels;
};

} // namespace hrx::check
