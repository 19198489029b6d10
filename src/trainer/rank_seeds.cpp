#include "trainer/rank_seeds.hpp"

#include <random>

#include "nshtrainer/support/hash.hpp"

namespace nt {

void RankSeeds::agree(std::optional<int64_t> configured) {
  Collectives& peers = *state_.collectives;
  if (!peers.connected()) return;
  const std::optional<uint64_t> chosen = Generators::chosen_seed();
  // An unseeded run takes it from its id, so that it splits its data the same way when requeued.
  const uint64_t own = configured ? *configured : chosen.value_or(zip_crc32(state_.settings.id));
  const Value first = peers.broadcast(List{own, configured || !chosen});
  order = first.as_list()[0].as_int();
  if (!first.as_list()[1].as_bool()) return;
  shared_ = order;
  if (peers.ranks().global == 0) return;
  std::seed_seq parts{static_cast<int64_t>(order), peers.ranks().global,
                      state_.progress.total_batches};
  generators_.reseed(std::mt19937_64(parts)());
}

void RankSeeds::with_shared_draws(const std::function<void()>& action, int64_t offset) const {
  if (!shared_) {
    action();
    return;
  }
  const Dict own = generators_.state(state_.device);
  generators_.reseed(*shared_ + offset);
  action();
  generators_.restore(own, state_.device);
}

}  // namespace nt
