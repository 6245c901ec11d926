#include "MockHsa.h"

#include "TransferArguments.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

namespace hrx::mock {
namespace {

constexpr hsa_agent_t cpu{1};
constexpr hsa_agent_t integratedGpu{2};
constexpr hsa_isa_t integratedIsa{100};
/// A pool's handle is its flags.
constexpr uint64_t devicePool = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;

struct Signal {
  std::atomic<hsa_signal_value_t> value;
  bool raisesInterrupt;
  size_t event = 0;
};

struct Queue : hsa_queue_t {
  void (*onError)(hsa_status_t, hsa_queue_t *, void *);
  void *errorData;
  size_t number;
  uint64_t writeIndex = 0;
  uint64_t readIndex = 0;
  /// What has finished when the next packet starts, without and with its barrier bit.
  std::set<size_t> passed;
  std::set<size_t> all;
};

State current;
std::mutex mutex;
Queue *firstQueue;
/// As on GPUs whose firmware lacks debugger support, the last `hsa_shut_down` is final.
std::atomic<int> users;
std::atomic<bool> hasShutDown;
hsa_amd_system_event_callback_t onSystemEvent;
void *systemEventData;

hsa_agent_t gpu() { return {current.gpuHandle}; }

uint64_t kernelObjectOf(std::string_view descriptor) {
  return std::hash<std::string_view>()(descriptor);
}
const uint64_t fillKernel = kernelObjectOf(transfers_hrxc_loader_fill_name ".kd");
const uint64_t copyKernel = kernelObjectOf(transfers_hrxc_loader_copy_name ".kd");

Signal &signalOf(hsa_signal_t signal) { return *std::bit_cast<Signal *>(signal); }

hsa_status_t answer(void *result, auto value) {
  std::memcpy(result, static_cast<const void *>(&value), sizeof value);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t count(int change) {
  std::scoped_lock lock(mutex);
  current.liveObjects += change;
  return HSA_STATUS_SUCCESS;
}

void await(Event &event, hsa_signal_t signal) {
  size_t earlier = signalOf(signal).event;
  event.awaited.insert(earlier);
  event.after.insert(earlier);
  event.after.insert(current.events[earlier].after.begin(), current.events[earlier].after.end());
}

void log(Event event) {
  if (event.packet.completion_signal.handle) {
    signalOf(event.packet.completion_signal).event = current.events.size();
    event.raisesInterrupt = signalOf(event.packet.completion_signal).raisesInterrupt;
  }
  current.events.push_back(std::move(event));
}

void takePacket(Queue &queue) {
  auto &slot = static_cast<hsa_kernel_dispatch_packet_t *>(
      queue.base_address)[queue.readIndex++ % queue.size];
  bool isBarrier = (slot.header & 0xff) == HSA_PACKET_TYPE_BARRIER_AND;
  Event event{
      .kind = isBarrier ? Event::Barrier : Event::Dispatch, .packet = slot, .queue = queue.number};
  if (!isBarrier && (slot.kernel_object == fillKernel || slot.kernel_object == copyKernel))
    event.kind = Event::Transfer;
  slot.header = HSA_PACKET_TYPE_INVALID;
  event.after = event.hasBarrierBit() ? queue.all : queue.passed;
  if (isBarrier)
    for (hsa_signal_t signal : std::bit_cast<hsa_barrier_and_packet_t>(event.packet).dep_signal)
      if (signal.handle)
        await(event, signal);
  queue.passed = event.after;
  if (isBarrier)
    queue.passed.insert(current.events.size());
  queue.all.insert(event.after.begin(), event.after.end());
  queue.all.insert(current.events.size());
  log(std::move(event));
}

void actOutTransfer(const Event &event) {
  if (event.packet.kernel_object == copyKernel) {
    auto copy = event.kernarg<transfers_hrxc_loader_copy_args>(0);
    std::memcpy(copy.to, copy.from, 16 * copy.blocks + copy.edges);
    return;
  }
  auto fill = event.kernarg<transfers_hrxc_loader_fill_args>(0);
  auto block = std::bit_cast<std::array<char, 16>>(std::array{fill.low, fill.high});
  for (int64_t at = 0; at < 16 * fill.blocks + fill.edges; ++at)
    static_cast<char *>(fill.to)[at] = block[(at - fill.head) & 15];
}

void finishOnly(Event &event) {
  if (std::exchange(event.finished, true))
    return;
  if (event.kind == Event::Copy && current.failsCopies) {
    signalOf(event.packet.completion_signal).value = -1;
    return;
  }
  if (event.kind == Event::Copy)
    std::memcpy(event.to, event.from, event.size);
  if (event.kind == Event::Transfer)
    actOutTransfer(event);
  if (event.packet.completion_signal.handle)
    --signalOf(event.packet.completion_signal).value;
}

} // namespace

uint64_t newAgentHandle() {
  static uint64_t last = integratedGpu.handle;
  return ++last;
}

State &state() { return current; }
void reset() { current = {}; }

const char *libraryPath() {
  Dl_info self{};
  dladdr(&current, &self);
  return self.dli_fname;
}

void finish(size_t event) {
  std::scoped_lock lock(mutex);
  for (size_t earlier : current.events[event].after)
    finishOnly(current.events[earlier]);
  finishOnly(current.events[event]);
}

void raiseQueueError(hsa_status_t status) {
  firstQueue->onError(status, firstQueue, firstQueue->errorData);
}

hsa_status_t raiseMemoryFault(uint64_t address) {
  hsa_amd_event_t event{.event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
                        .memory_fault = {.agent = gpu(), .virtual_address = address}};
  return onSystemEvent(&event, systemEventData);
}

hsa_status_t raiseReset() {
  // Older headers lack HSA_AMD_GPU_HW_EXCEPTION_EVENT. Its agent lies where a memory fault's does.
  hsa_amd_event_t event{.event_type = static_cast<hsa_amd_event_type_t>(1),
                        .memory_fault = {.agent = gpu()}};
  return onSystemEvent(&event, systemEventData);
}

} // namespace hrx::mock

using namespace hrx::mock;

// The system

hsa_status_t hsa_init() {
  if (!current.starts || hasShutDown)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  ++users;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down() {
  hasShutDown = --users == 0;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **text) {
  return answer(static_cast<void *>(text),
                status == HSA_STATUS_ERROR_EXCEPTION ? "a kernel trapped" : "refused");
}

hsa_status_t hsa_system_get_info(hsa_system_info_t, void *frequency) {
  return answer(frequency, uint64_t{1'000'000'000});
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data) {
  onSystemEvent = callback;
  systemEventData = data;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
  if (!current.integratedChip.empty())
    visit(integratedGpu, data);
  if (current.hasGpu)
    visit(gpu(), data);
  return visit(cpu, data);
}

[[clang::no_sanitize("enum")]] hsa_status_t
hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  switch (static_cast<int>(attribute)) {
  case HSA_AGENT_INFO_DEVICE:
    return answer(value, agent.handle != cpu.handle ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    return answer(value, std::array<char, 64>{"Mock"});
  case 0xA114: // HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES
    return answer(value, uint64_t{agent.handle == integratedGpu.handle} << 1);
  case HSA_AGENT_INFO_PROFILE:
    return answer(value, HSA_PROFILE_BASE);
  case HSA_AGENT_INFO_GRID_MAX_DIM:
    return answer(value, hsa_dim3_t{INT32_MAX, UINT16_MAX, UINT16_MAX});
  case HSA_AGENT_INFO_GRID_MAX_SIZE:
    return answer(value, UINT32_MAX);
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
    return answer(value, uint32_t{1024});
  case HSA_AGENT_INFO_QUEUE_MIN_SIZE:
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
    return answer(value, current.queueSize);
  default:
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *),
                                    void *data) {
  if (agent.handle == integratedGpu.handle)
    return visit(integratedIsa, data);
  for (size_t i = 0; i < current.targets.size(); ++i)
    visit({i}, data);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_isa_from_name(const char *, hsa_isa_t *isa) { return answer(isa, hsa_isa_t{}); }

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  std::string name =
      "amdgcn-amd-amdhsa--" +
      (isa.handle == integratedIsa.handle ? current.integratedChip : current.targets[isa.handle]);
  if (attribute == HSA_ISA_INFO_NAME_LENGTH)
    return answer(value, static_cast<uint32_t>(name.size() + 1));
  std::memcpy(value, name.c_str(), name.size() + 1);
  return HSA_STATUS_SUCCESS;
}

// Memory

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data) {
  return visit({agent.handle != cpu.handle ? devicePool
                                           : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT |
                                                 HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED},
               data);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value) {
  if (attribute == HSA_AMD_MEMORY_POOL_INFO_SEGMENT)
    return answer(value, HSA_AMD_SEGMENT_GLOBAL);
  if (attribute == HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS)
    return answer(value, static_cast<uint32_t>(pool.handle));
  if (attribute == HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT)
    return answer(value, size_t{4096});
  return answer(value, true);
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t, hsa_amd_memory_pool_t,
                                                hsa_amd_agent_memory_pool_info_t, void *access) {
  return answer(access, current.hostReachesDeviceMemory
                            ? HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
                            : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t,
                                          void **data) {
  std::scoped_lock lock(mutex);
  if (size == 0)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (pool.handle == devicePool && size > current.deviceMemory)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  *data = std::aligned_alloc(4096, (size + 4095) / 4096 * 4096);
  if (pool.handle == devicePool)
    current.deviceMemory -= current.deviceAllocations[*data] = size;
  else
    current.allocatedHostBytes += size;
  ++current.allocations;
  ++current.liveObjects;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_free(void *data) {
  std::scoped_lock lock(mutex);
  if (auto allocation = current.deviceAllocations.extract(data))
    current.deviceMemory += allocation.mapped();
  std::free(data);
  --current.liveObjects;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t, const hsa_agent_t *, const uint32_t *,
                                         const void *) {
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t toAgent, const void *from,
                                       hsa_agent_t fromAgent, size_t size, uint32_t awaitedCount,
                                       const hsa_signal_t *awaited, hsa_signal_t completion) {
  if (current.discards)
    return HSA_STATUS_SUCCESS;
  std::scoped_lock lock(mutex);
  Event event{.kind = Event::Copy,
              .packet = {.completion_signal = completion},
              .namesHostAgent = (toAgent.handle == cpu.handle) != (fromAgent.handle == cpu.handle),
              .to = to,
              .from = from,
              .size = size};
  for (uint32_t i = 0; i < awaitedCount; ++i)
    await(event, awaited[i]);
  log(std::move(event));
  return HSA_STATUS_SUCCESS;
}

// Signals

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t consumerCount,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  if (!current.createsSignals)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  bool wakesHost = consumerCount != 1 || consumers->handle == cpu.handle;
  *signal = std::bit_cast<hsa_signal_t>(new Signal{value, wakesHost});
  return count(1);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  delete &signalOf(signal);
  return count(-1);
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) { return signalOf(signal).value; }

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  signalOf(signal).value.store(value, std::memory_order_relaxed);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  // A doorbell's handle is its queue's address plus one.
  if (signal.handle % 2 == 0)
    return signalOf(signal).value.store(value, std::memory_order_release);
  Queue &queue = *std::bit_cast<Queue *>(signal.handle - 1);
  if (current.discards) {
    queue.readIndex = value + 1;
    return;
  }
  std::scoped_lock lock(mutex);
  while (queue.readIndex <= static_cast<uint64_t>(value))
    takePacket(queue);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t,
                                             hsa_signal_value_t, uint64_t timeout,
                                             hsa_wait_state_t) {
  if (current.whileWaiting)
    current.whileWaiting();
  if (current.stalled) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(timeout));
  } else if (current.discards) {
    hsa_signal_store_relaxed(signal, 0);
  } else {
    std::unique_lock lock(mutex);
    size_t event = signalOf(signal).event;
    lock.unlock();
    finish(event);
  }
  return signalOf(signal).value;
}

// Queues

hsa_status_t hsa_queue_create(hsa_agent_t, uint32_t size, hsa_queue_type32_t,
                              void (*onError)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t, uint32_t, hsa_queue_t **queue) {
  auto *made = new Queue{{}, onError, data};
  // Packets are aligned to their size.
  made->base_address = std::aligned_alloc(64, size * 64);
  made->size = size;
  made->doorbell_signal.handle = std::bit_cast<uint64_t>(made) + 1;
  *queue = made;
  if (std::scoped_lock lock(mutex); (made->number = current.queues++) == 0)
    firstQueue = made;
  return count(1);
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) {
  std::free(queue->base_address);
  delete static_cast<Queue *>(queue);
  return count(-1);
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t added) {
  uint64_t &index = const_cast<Queue *>(static_cast<const Queue *>(queue))->writeIndex;
  return std::exchange(index, index + added);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) {
  return static_cast<const Queue *>(queue)->readIndex;
}

// Code

hsa_status_t hsa_code_object_reader_create_from_memory(const void *, size_t,
                                                       hsa_code_object_reader_t *reader) {
  reader->handle = 1;
  return count(1);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t) { return count(-1); }

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t,
                                       const char *, hsa_executable_t *executable) {
  executable->handle = ++current.liveExecutables;
  return count(1);
}

hsa_status_t hsa_executable_destroy(hsa_executable_t) {
  --current.liveExecutables;
  return count(-1);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t, hsa_agent_t,
                                                   hsa_code_object_reader_t, const char *,
                                                   hsa_loaded_code_object_t *) {
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t, const char *) {
  if (std::function<void()> action = current.whileFreezing)
    action();
  return HSA_STATUS_SUCCESS;
}

/// A kernel's address is the hash of its descriptor's name.
hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t, const char *name,
                                               const hsa_agent_t *,
                                               hsa_executable_symbol_t *symbol) {
  return answer(symbol, kernelObjectOf(name));
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)
    return answer(value, symbol.handle);
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE)
    return answer(value, current.descriptorKernargSize);
  return answer(value, uint32_t{0});
}
