#include "trainer/rank_state.hpp"

#include "nshtrainer/support/messages.hpp"

namespace nt {
namespace {

constexpr std::array kGeneratorParts = {"generators", "epoch_generators", "pass_generators"};
constexpr std::array kDataParts = {"loader", "window", "metrics"};

}  // namespace

Value gather_loop_state(Collectives& peers, Value own) {
  if (!peers.connected()) return own;
  Dict parts;
  if (peers.ranks().global != 0) {
    for (const auto& keys : {kGeneratorParts, kDataParts}) {
      for (const char* key : keys) parts[key] = own.at(key);
    }
  }
  own.as_dict()["ranks"] = peers.all_gather_object(parts);
  return own;
}

Value own_loop_state(const Ranks& ranks, Value gathered) {
  Dict& state = gathered.as_dict();
  const Value* saved = state.find("ranks");
  if (saved != nullptr && std::ssize(saved->as_list()) == ranks.world_size) {
    state.update(Dict(saved->as_list()[ranks.global].as_dict()));
  } else if (ranks.global != 0) {
    // Rank 0's generators would give this rank the same noise.
    for (const char* key : kGeneratorParts) state[key] = Dict();
    state["loader"] = {};
    // What the epoch has gathered so far must be counted once.
    if (saved != nullptr && ranks.global < std::ssize(saved->as_list())) {
      state["metrics"] = Value(saved->as_list()[ranks.global].at("metrics"));
    } else {
      state["metrics"].as_dict().update({{"series", List()}, {"stateful", Dict()}});
    }
  } else if (saved == nullptr && ranks.world_size > 1) {
    warn("the checkpoint has the state of one rank only, so the resumed run is not bit-exact");
  }
  state.erase("ranks");
  return gathered;
}

}  // namespace nt
