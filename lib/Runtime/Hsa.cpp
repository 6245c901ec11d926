#include "Hsa.h"

#include <dlfcn.h>

#include <charconv>
#include <cstdlib>
#include <memory>

namespace hrx::runtime {

static std::string hexadecimal(uint64_t value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
}

Hsa &Hsa::load(const char *library) {
  if (!library || !*library)
    library = std::getenv("HRX_HSA_LIBRARY");
  if (!library || !*library)
    library = "libhsa-runtime64.so.1";
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw hrx_error(HRX_ERROR_NO_RUNTIME, std::string("cannot load the HSA library: ") + dlerror());

  // Never destroyed, so that a device in a static variable can still close.
  static auto &loaded = *new std::map<void *, std::unique_ptr<Hsa>>;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (auto found = loaded.find(handle); found != loaded.end())
    return *found->second;

  auto hsa = std::make_unique<Hsa>();
  hsa->library = library;
  auto resolve = [&](const char *name) {
    void *function = dlsym(handle, name);
    if (!function)
      throw hrx_error(HRX_ERROR_NO_RUNTIME,
                      hsa->library + " is not a usable HSA library: it has no " + name);
    return function;
  };
#define HRX_RESOLVE(name) hsa->name = reinterpret_cast<decltype(hsa->name)>(resolve("hsa_" #name));
  HRX_HSA_FUNCTIONS(HRX_RESOLVE)
#undef HRX_RESOLVE
  return *(loaded[handle] = std::move(hsa));
}

std::string Hsa::describe(hsa_status_t status) const {
  const char *text = nullptr;
  return status_string(status, &text) == HSA_STATUS_SUCCESS ? text
                                                            : "HSA status " + hexadecimal(status);
}

void Hsa::check(hsa_status_t status, std::string_view action, hrx_error_code code) const {
  if (status != HSA_STATUS_SUCCESS)
    throw hrx_error(status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? HRX_ERROR_OUT_OF_MEMORY : code,
                    "cannot " + std::string(action) + ": " + describe(status));
}

hsa_status_t Hsa::onSystemEvent(const hsa_amd_event_t *event, void *self) {
  if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT)
    return HSA_STATUS_ERROR;
  Hsa &hsa = *static_cast<Hsa *>(self);
  std::scoped_lock lock(hsa.watcherMutex);
  hsa_status_t handled = HSA_STATUS_ERROR;
  for (auto [fault, gpu] : hsa.watchers) {
    if (gpu.handle != event->memory_fault.agent.handle)
      continue;
    fault->raise("memory fault at " + hexadecimal(event->memory_fault.virtual_address));
    handled = HSA_STATUS_SUCCESS;
  }
  return handled;
}

HsaSession::HsaSession(Hsa &hsa) : hsa(hsa) {
  std::scoped_lock lock(hsa.sessionMutex);
  if (hsa.sessions == 0) {
    // Without a GPU or its driver, AMD's runtime says that it is out of resources.
    if (hsa_status_t status = hsa.init(); status != HSA_STATUS_SUCCESS)
      throw hrx_error(HRX_ERROR_NO_DEVICE, "no AMD GPU is available: " + hsa.library +
                                               " loaded, but did not start (" +
                                               hsa.describe(status) + ")");
    hsa_status_t status = hsa.amd_register_system_event_handler(Hsa::onSystemEvent, &hsa);
    if (status != HSA_STATUS_SUCCESS)
      hsa.shut_down();
    hsa.check(status, "watch for memory faults");
  }
  ++hsa.sessions;
}

HsaSession::~HsaSession() {
  {
    std::scoped_lock lock(hsa.watcherMutex);
    hsa.watchers.erase(&fault);
  }
  std::scoped_lock lock(hsa.sessionMutex);
  if (--hsa.sessions == 0)
    hsa.shut_down();
}

std::vector<hsa_agent_t> HsaSession::agents(hsa_device_type_t type) const {
  std::vector<hsa_agent_t> found = hsa.list<hsa_agent_t>(hsa.iterate_agents);
  std::erase_if(found, [&](hsa_agent_t agent) {
    return hsa.query<hsa_device_type_t>(hsa.agent_get_info, agent, HSA_AGENT_INFO_DEVICE) != type;
  });
  return found;
}

std::vector<hsa_agent_t> HsaSession::gpus() const {
  std::vector<hsa_agent_t> found = agents(HSA_DEVICE_TYPE_GPU);
  if (found.empty())
    throw hrx_error(HRX_ERROR_NO_DEVICE, "no AMD GPU is available: " + hsa.library + " lists none");
  return found;
}

void HsaSession::watchPageFaults(hsa_agent_t gpu) {
  std::scoped_lock lock(hsa.watcherMutex);
  hsa.watchers[&fault] = gpu;
}

} // namespace hrx::runtime
