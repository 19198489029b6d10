#pragma once

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "nshtrainer/distributed/front_end.hpp"

namespace nt {

struct ProcessGroups {
  c10::intrusive_ptr<c10d::ProcessGroup> device;
  c10::intrusive_ptr<c10d::ProcessGroup> host;
};

}  // namespace nt
