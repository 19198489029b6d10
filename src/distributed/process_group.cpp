#include "distributed/process_group.hpp"

#include <mutex>
#include <sstream>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#ifdef USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "distributed/descriptor.hpp"
#include "nshtrainer/support/messages.hpp"

namespace nt {
namespace {

using c10d::ProcessGroup;
using c10d::ProcessGroupGloo;

c10::intrusive_ptr<c10d::Store> part_of(const ProcessGroup& group, const std::string& backend) {
  return c10::make_intrusive<c10d::PrefixStore>(backend, group.getStore());
}

void add_gloo(ProcessGroup& group, const std::optional<std::string>& address,
              std::chrono::milliseconds timeout) {
  const auto options = ProcessGroupGloo::Options::create(timeout);
  if (address) {
    options->devices = {ProcessGroupGloo::createDeviceForHostname(*address)};
  } else {
    std::istringstream interfaces(std::getenv("GLOO_SOCKET_IFNAME"));
    for (std::string interface; std::getline(interfaces, interface, ',');) {
      options->devices.push_back(ProcessGroupGloo::createDeviceForInterface(interface));
    }
  }
  options->threads = 2 * static_cast<int>(options->devices.size());
  group.setBackend(c10::kCPU, ProcessGroup::GLOO,
                   c10::make_intrusive<ProcessGroupGloo>(part_of(group, "gloo"), group.getRank(),
                                                         group.getSize(), options));
  group.setDefaultBackend(ProcessGroup::GLOO);
}

#ifdef USE_C10D_NCCL
void add_cuda_backend(ProcessGroup& group, std::chrono::milliseconds timeout) {
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = timeout;
  group.setBackend(c10::kCUDA, ProcessGroup::NCCL,
                   c10::make_intrusive<c10d::ProcessGroupNCCL>(
                       part_of(group, "nccl"), group.getRank(), group.getSize(), options));
}
#else
void add_cuda_backend(ProcessGroup& group, std::chrono::milliseconds) {
  group.setBackend(c10::kCUDA, ProcessGroup::GLOO, group.getBackend(c10::kCPU));
  static std::once_flag said;
  if (group.getRank() != 0) return;
  std::call_once(said, [] {
    warn("nshtrainer was built without NCCL, so Gloo carries CUDA tensors, which is slower");
  });
}
#endif

}  // namespace

c10::intrusive_ptr<ProcessGroup> connect_process_group(const std::string& name,
                                                       const c10::intrusive_ptr<c10d::Store>& store,
                                                       const Ranks& ranks,
                                                       const std::optional<std::string>& address,
                                                       c10::Device device, Duration timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout);
  const SigpipeBlock block;
  auto group = c10::make_intrusive<ProcessGroup>(
      c10::make_intrusive<c10d::PrefixStore>(name, store), static_cast<int>(ranks.global),
      static_cast<int>(ranks.world_size));
  add_gloo(*group, address, milliseconds);
  if (device.is_cuda()) add_cuda_backend(*group, milliseconds);
  group->setGroupName(name);
  return group;
}

}  // namespace nt
