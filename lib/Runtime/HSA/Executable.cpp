#include "Executable.h"
#include "../Refusals.h"
#include "hrx/Artifact/SliceSizes.h"

#include <bit>
#include <future>
#include <thread>

namespace hrx::runtime::hsa {

Executable::Executable(const Agent &agent, const CodeObject &object)
    : Module(agent, object), agent(agent), bytes(withSymbolTable(object)) {
  try {
    load();
  } catch (...) {
    unload();
    throw;
  }
}

void Executable::load() {
  const Hsa &hsa = agent.hsa;
  agent.status.checkUsable();
  hsa.check(hsa.code_object_reader_create_from_memory(bytes.data(), bytes.size(), &reader),
            "read the code object", HRX_ERROR_INVALID_FILE);
  hsa.check(hsa.executable_create_alt(agent.info<hsa_profile_t>(HSA_AGENT_INFO_PROFILE),
                                      HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
                                      &executable),
            "create an executable");
  hsa_status_t status =
      hsa.executable_load_agent_code_object(executable, agent.handle, reader, nullptr, nullptr);
  hsa.check(status, "load the code object on " + agent.targets.front(),
            status == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS ? HRX_ERROR_WRONG_TARGET
                                                              : HRX_ERROR_INVALID_FILE);
  freeze();
}

/// AMD's runtime waits for a queue of its own here, with no limit. That queue is stuck for good
/// after a page fault, which a kernel in flight may cause at any moment. So another thread waits.
void Executable::freeze() {
  std::packaged_task<void()> task([&hsa = agent.hsa, executable = executable] {
    hsa.check(hsa.executable_freeze(executable, nullptr), "finish loading the code object",
              HRX_ERROR_INVALID_FILE);
  });
  std::future<void> frozen = task.get_future();
  std::thread(std::move(task)).detach();
  while (frozen.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready)
    if (agent.status.isLost()) {
      // The stuck thread still uses these, so they must not be destroyed.
      executable = {};
      reader = {};
      break;
    }
  agent.status.checkUsable();
  frozen.get();
}

void Executable::unload() {
  if (executable.handle)
    agent.hsa.executable_destroy(executable);
  if (reader.handle)
    agent.hsa.code_object_reader_destroy(reader);
}

const std::byte *Executable::findVariable(const std::string &name) const {
  const Hsa &hsa = agent.hsa;
  hsa_executable_symbol_t symbol{};
  hsa_status_t status =
      hsa.executable_get_symbol_by_name(executable, name.c_str(), &agent.handle, &symbol);
  if (status == HSA_STATUS_ERROR_INVALID_SYMBOL_NAME)
    return nullptr;
  hsa.check(status, "find '" + name + "'");
  return std::bit_cast<const std::byte *>(hsa.query<uint64_t>(
      hsa.executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS));
}

// Kernels

namespace {
struct PacketKernel : LoadedKernel {
  /// The fields that are the same for every dispatch.
  Packet packet;
};
} // namespace

/// `wanted` is the size in the kernel's descriptor.
static uint32_t checkedKernargBytes(const KernelEntry &entry, uint32_t wanted) {
  auto refuseSize = [&](uint32_t size, const std::string &reason) {
    refuseFile("kernel '" + entry.name + "' takes " + std::to_string(size) + " bytes of arguments" +
               reason);
  };
  // Anything past the padding would be hidden arguments, which the loader does not fill.
  if (wanted >= uint64_t{entry.kernargSize} + 16)
    refuseSize(wanted, ", but its manifest describes " + std::to_string(entry.kernargSize));
  uint32_t size = std::max(wanted, entry.kernargSize);
  if (size > maxKernargBytes)
    refuseSize(size, "; the limit is " + std::to_string(maxKernargBytes));
  return size;
}

std::shared_ptr<const LoadedKernel> Executable::findKernel(const KernelEntry &entry) const {
  const Hsa &hsa = agent.hsa;
  std::string name = entry.symbol + ".kd";
  hsa_executable_symbol_t symbol{};
  hsa.check(hsa.executable_get_symbol_by_name(executable, name.c_str(), &agent.handle, &symbol),
            "find '" + name + "', which the manifest names", HRX_ERROR_INVALID_FILE);
  auto getInfo = hsa.executable_symbol_get_info;
  auto number = [&](auto attribute) { return hsa.query<uint32_t>(getInfo, symbol, attribute); };

  uint32_t kernargBytes =
      checkedKernargBytes(entry, number(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE));
  auto [x, y, z] = entry.workgroupSize;
  Packet packet{
      .header =
          packetHeader(HSA_PACKET_TYPE_KERNEL_DISPATCH, agent.acquireScope, HSA_FENCE_SCOPE_AGENT),
      .setup = 3 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
      .workgroup_size_x = static_cast<uint16_t>(x),
      .workgroup_size_y = static_cast<uint16_t>(y),
      .workgroup_size_z = static_cast<uint16_t>(z),
      .private_segment_size = number(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE),
      .group_segment_size = number(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE),
      .kernel_object =
          hsa.query<uint64_t>(getInfo, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)};
  return std::make_shared<PacketKernel>(PacketKernel{
      {shared_from_this(), entry, kernargBytes, sliceSizesMark(packet.kernel_object)}, packet});
}

Packet packetOf(const Dispatch &dispatch, std::byte *kernargs) {
  Packet packet = static_cast<const PacketKernel *>(dispatch.kernel)->packet;
  packet.grid_size_x = dispatch.workgroups[0] * packet.workgroup_size_x;
  packet.grid_size_y = dispatch.workgroups[1] * packet.workgroup_size_y;
  packet.grid_size_z = dispatch.workgroups[2] * packet.workgroup_size_z;
  packet.kernarg_address = kernargs;
  // Only host memory needs fences at system scope.
  if (dispatch.hostAccess >= HostAccess::Read)
    packet.header = acquiringFromSystem(packet.header);
  if (dispatch.hostAccess == HostAccess::Write)
    packet.header = releasingToSystem(packet.header);
  return packet;
}

} // namespace hrx::runtime::hsa
