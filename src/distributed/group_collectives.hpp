#pragma once

#include <memory>

#include "nshtrainer/core/collectives.hpp"
#include "nshtrainer/distributed/front_end.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

/// A collective failed, which most often means that another rank did.
class NT_API CollectiveError : public Error {
 public:
  using Error::Error;
};

/// Connects the world's ranks through the front end's c10d groups.
std::shared_ptr<Collectives> connect_ranks(World& world, c10::Device device, Duration timeout,
                                           std::shared_ptr<FrontEnd> front_end);

}  // namespace nt
