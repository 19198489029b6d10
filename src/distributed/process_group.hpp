#pragma once

#include <optional>
#include <string>

#include "nshtrainer/distributed/world.hpp"

namespace nt {

/// Connects all ranks through `store`, under keys that start with `name`. Gloo binds to `address`,
/// or without one to the interfaces in GLOO_SOCKET_IFNAME.
c10::intrusive_ptr<c10d::ProcessGroup> connect_process_group(
    const std::string& name, const c10::intrusive_ptr<c10d::Store>& store, const Ranks& ranks,
    const std::optional<std::string>& address, c10::Device device, Duration timeout);

}  // namespace nt
