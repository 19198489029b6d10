#pragma once

#include "nshtrainer/plugins/launch.hpp"
#include "plugins/environment/job.hpp"

namespace nt::clusters {

/// This process's place; throws a UsageError if the request and the launch disagree.
Ranks place(const Launch& launch, const RankRequest& request);

/// Where the ranks of a launch meet.
Rendezvous meeting_point(const Launch& launch, const std::optional<Job>& job, const Ranks& ranks);

}  // namespace nt::clusters
