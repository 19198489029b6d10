#include "nshtrainer/provenance/cluster.hpp"
#include "nshtrainer/support/text.hpp"
#include "target.hpp"

void nt::fuzz::check(std::string_view input) {
  const auto hosts = expand_slurm_hosts(input);
  if (!hosts) return;
  require(expand_slurm_hosts(join(*hosts, ",")) == hosts,
          "a list written out names the same hosts");
}
