// Starting and stopping the runtime, and the simulator's own controls.
#include "Hsa/Runtime.h"

#include "hrx/Support/Suggestion.h"

#include "hrx/hrx_sim.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace hrx::sim {
namespace {

Runtime *theRuntime = nullptr;

const char *nameOf(hsa_status_t status) {
#define HRX_STATUS(NAME)                                                                           \
  {                                                                                                \
    HSA_STATUS_##NAME, "HSA_STATUS_" #NAME                                                         \
  }
  constexpr std::pair<int, const char *> names[] = {HRX_STATUS(SUCCESS),
                                                    HRX_STATUS(INFO_BREAK),
                                                    HRX_STATUS(ERROR),
                                                    HRX_STATUS(ERROR_INVALID_ARGUMENT),
                                                    HRX_STATUS(ERROR_INVALID_ALLOCATION),
                                                    HRX_STATUS(ERROR_INVALID_AGENT),
                                                    HRX_STATUS(ERROR_INVALID_SIGNAL),
                                                    HRX_STATUS(ERROR_INVALID_QUEUE),
                                                    HRX_STATUS(ERROR_OUT_OF_RESOURCES),
                                                    HRX_STATUS(ERROR_INVALID_PACKET_FORMAT),
                                                    HRX_STATUS(ERROR_RESOURCE_FREE),
                                                    HRX_STATUS(ERROR_NOT_INITIALIZED),
                                                    HRX_STATUS(ERROR_INCOMPATIBLE_ARGUMENTS),
                                                    HRX_STATUS(ERROR_INVALID_ISA),
                                                    HRX_STATUS(ERROR_INVALID_ISA_NAME),
                                                    HRX_STATUS(ERROR_INVALID_CODE_OBJECT),
                                                    HRX_STATUS(ERROR_INVALID_EXECUTABLE),
                                                    HRX_STATUS(ERROR_FROZEN_EXECUTABLE),
                                                    HRX_STATUS(ERROR_INVALID_SYMBOL_NAME),
                                                    HRX_STATUS(ERROR_VARIABLE_UNDEFINED),
                                                    HRX_STATUS(ERROR_EXCEPTION),
                                                    HRX_STATUS(ERROR_INVALID_EXECUTABLE_SYMBOL),
                                                    HRX_STATUS(ERROR_INVALID_CODE_OBJECT_READER),
                                                    HRX_STATUS(ERROR_INVALID_MEMORY_POOL),
                                                    HRX_STATUS(ERROR_ILLEGAL_INSTRUCTION),
                                                    HRX_STATUS(ERROR_MEMORY_FAULT)};
#undef HRX_STATUS
  for (auto [known, name] : names)
    if (known == static_cast<int>(status))
      return name;
  return nullptr;
}

llvm::StringRef environment(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

uint64_t environmentNumber(const char *name, uint64_t otherwise) {
  llvm::StringRef text = environment(name, "");
  if (!text.empty() && text.getAsInteger(10, otherwise))
    throw Refusal{HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  std::string(name) + " is '" + text.str() + "', which is not a number"};
  return otherwise;
}

void readAllowances(Settings &settings) {
  const std::pair<llvm::StringRef, bool &> checks[] = {
      {"conflicts", settings.checksConflicts},
      {"global-races", settings.checks.globalRaces},
      {"stale-reads", settings.checks.staleReads},
      {"unwritten-memory", settings.checks.unwrittenMemory},
      {"host-atomics", settings.checks.hostAtomics},
      {"partial-matrices", settings.checks.partialMatrices},
      {"lds-races", settings.checks.ldsRaces},
      {"unwritten-lds", settings.checks.unwrittenLds},
      {"wait-counters", settings.checks.waitCounters},
      {"wait-states", settings.checks.waitStates},
      {"replayed-clauses", settings.checks.replayedClauses},
      {"errata", settings.checks.errata},
      {"partial-barriers", settings.checks.partialBarriers},
      {"slices", settings.checks.slices},
      {"noalias", settings.checks.noalias},
      {"undeclared-access", settings.checks.undeclaredAccess}};
  llvm::SmallVector<llvm::StringRef> allowed;
  environment("HRX_SIM_ALLOW", "").split(allowed, ',', -1, false);
  std::string known;
  for (const auto &[name, isOn] : checks) {
    isOn = !llvm::is_contained(allowed, name);
    llvm::erase(allowed, name);
    known += " " + name.str();
  }
  if (!allowed.empty())
    throw Refusal{HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "HRX_SIM_ALLOW names '" + allowed.front().str() + "'; the checks are" + known};
}

/// Returns the default chip.
const Chip &readSettings() {
  __builtin_cpu_init();
  require(__builtin_cpu_supports("x86-64-v3"), HSA_STATUS_ERROR_OUT_OF_RESOURCES,
          "the simulator needs a processor with AVX2, FMA, F16C and BMI2");
  Settings &chosen = settings();
  llvm::StringRef name = environment("HRX_SIM_CHIP", "gfx1100");
  const Chip *chip = chosen.chosenChip ? chosen.chosenChip : findChip(name);
  if (!chip)
    throw Refusal{HSA_STATUS_ERROR_INVALID_ISA_NAME, unknownChip(name)};
  if (!chosen.isSeedChosen)
    chosen.random.seed(environmentNumber("HRX_SIM_SEED", 0));
  chosen.threads = environmentNumber("HRX_SIM_THREADS", std::thread::hardware_concurrency());
  chosen.deadlockTime = std::chrono::milliseconds(environmentNumber("HRX_SIM_DEADLOCK_MS", 10'000));
  readAllowances(chosen);
  chosen.keepsStoppedGpus = environmentNumber("HRX_SIM_KEEP_GPU", 0) != 0;
  chosen.lastFault.clear();
  return *chip;
}

/// A client may never shut the runtime down, so one with no queues counts as stopped.
void start() {
  if (!theRuntime || theRuntime->queues.empty()) {
    const Chip &chip = readSettings();
    if (!theRuntime)
      theRuntime = new Runtime;
    theRuntime->setDefaultChip(chip);
  }
  if (!settings().keepsStoppedGpus)
    theRuntime->replaceStoppedGpus();
  ++theRuntime->users;
}

hsa_status_t refuse(const Refusal &refusal) {
  statusDetail = {};
  if (!refusal.message.empty()) {
    settings().lastFault = refusal.message;
    statusDetail = {refusal.status, nameOf(refusal.status) + (" (" + refusal.message + ")")};
  }
  return refusal.status;
}

hsa_status_t statusOf(const std::function<void()> &body) {
  try {
    body();
    return HSA_STATUS_SUCCESS;
  } catch (const Refusal &refusal) {
    return refuse(refusal);
  } catch (const std::exception &error) {
    return refuse({HSA_STATUS_ERROR_OUT_OF_RESOURCES, error.what()});
  }
}

} // namespace

std::string unknownChip(std::string_view name) {
  std::string message = "the simulator has no chip '" + std::string(name) + "'; it has";
  for (const Chip &chip : allChips())
    message.append(" ").append(chip.name);
  return message + hrx::didYouMean(name, allChips(), &Chip::name);
}

// Neither is ever destroyed: a program may exit while the runtime's threads run.
std::mutex &runtimeMutex() {
  static auto *mutex = new std::mutex;
  return *mutex;
}
Settings &settings() {
  static auto *settings = new Settings;
  return *settings;
}

Runtime *currentRuntime() { return theRuntime; }

hsa_status_t apiCall(const std::function<void(Runtime &, Lock &)> &body) {
  Lock lock(runtimeMutex());
  return theRuntime ? statusOf([&] { body(*theRuntime, lock); }) : HSA_STATUS_ERROR_NOT_INITIALIZED;
}

void abortOnMisuse(const char *message) {
  std::fprintf(stderr, "hrx-sim: %s\n", message);
  std::abort();
}

void Runtime::requireUnused(const void *object, const char *what) const {
  if (const Job *job = scheduler.userOf(object))
    throw Refusal{HSA_STATUS_ERROR_RESOURCE_FREE,
                  std::string(what) + " is still in use by " + job->description};
}

} // namespace hrx::sim

using namespace hrx::sim;

hsa_status_t hsa_init() {
  Lock lock(runtimeMutex());
  return statusOf(start);
}

hsa_status_t hsa_shut_down() {
  return apiCall([](Runtime &runtime, Lock &lock) {
    if (--runtime.users)
      return;
    std::unique_ptr<Runtime> last(std::exchange(theRuntime, nullptr));
    last->scheduler.stop(lock);
  });
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **text) {
  if (!text || !nameOf(status))
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  *text = nameOf(status);
  if (status == statusDetail.status && !statusDetail.text.empty()) {
    // A client may keep the pointer for ever.
    static auto &given = *new std::set<std::string>;
    Lock lock(runtimeMutex());
    *text = given.insert(statusDetail.text).first->c_str();
    statusDetail.wasRead = true;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data) {
  return apiCall([&](Runtime &runtime, Lock &) {
    requireArgument(callback, "the callback is null");
    runtime.eventHandlers.emplace_back(callback, data);
  });
}

int hrx_sim_set_chip(const char *name) {
  Lock lock(runtimeMutex());
  const Chip *chip = findChip(name ? name : "");
  if (!chip) {
    settings().lastFault = unknownChip(name ? name : "");
    return -1;
  }
  settings().chosenChip = chip;
  return 0;
}

void hrx_sim_set_seed(uint64_t seed) {
  Lock lock(runtimeMutex());
  settings().isSeedChosen = true;
  settings().random.seed(seed);
}

void hrx_sim_get_statistics(hrx_sim_statistics *statistics) {
  Lock lock(runtimeMutex());
  *statistics = std::bit_cast<hrx_sim_statistics>(settings().executed);
}

void hrx_sim_reset_statistics() {
  Lock lock(runtimeMutex());
  settings().executed = {};
  settings().profile.clear();
}

void hrx_sim_set_profiling(int enabled) {
  Lock lock(runtimeMutex());
  settings().isProfiling = enabled != 0;
}

void hrx_sim_visit_profile(void (*visit)(const hrx_sim_line_profile *, void *), void *data) {
  Lock lock(runtimeMutex());
  auto profile = settings().profile;
  lock.unlock();
  for (const auto &[place, cost] : profile) {
    const auto &[kernel, file, line] = place;
    hrx_sim_line_profile entry{kernel.c_str(),
                               file.c_str(),
                               line,
                               std::bit_cast<hrx_sim_statistics>(cost.executed),
                               cost.memoryTransactions,
                               cost.bankConflicts};
    visit(&entry, data);
  }
}

const char *hrx_sim_last_fault() {
  thread_local std::string text;
  Lock lock(runtimeMutex());
  text = settings().lastFault;
  return text.c_str();
}
