#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/engine.hpp"

namespace nt {
namespace {

std::optional<int64_t> limited_count(Stage stage, std::optional<int64_t> size,
                                     const BatchLimit& limit, bool may_be_none) {
  if (size == 0 && !may_be_none) {
    throw UsageError(concat("the ", short_name(stage), " loader is empty; check its dataset, and ",
                            "that drop_last does not leave out its only batch"));
  }
  if (const auto* batches = std::get_if<int64_t>(&limit)) {
    return std::min(*batches, size.value_or(*batches));
  }
  const double fraction = std::get<double>(limit);
  if (fraction == 1) return size;
  const std::string setting = concat("limit_", short_name(stage), "_batches is ", fraction);
  if (!size) throw UsageError(setting + ", but the loader has no length; give a number of batches");
  const auto batches = static_cast<int64_t>(fraction * static_cast<double>(*size));
  if (batches == 0 && !may_be_none)
    throw UsageError(concat(setting, ", which is none of ", *size, "; raise it"));
  return batches;
}

bool is_zero(const BatchLimit& limit) {
  return std::visit([](auto amount) { return amount == 0; }, limit);
}

}  // namespace

Loaders Engine::find_loaders(Stage stage) {
  const bool fit_validation = stage == Stage::validate && state.entry == Entry::fit;
  Loaders found = fit_validation ? data_.validation : data_.loaders;
  const InHook guard = in({"a dataloader hook"}, "create_dataloaders");
  if (found.empty() && data_.datamodule != nullptr) found = data_.datamodule->loaders(stage);
  if (found.empty()) found = model.loaders(stage);

  if (found.empty() && !fit_validation) {
    throw UsageError(concat(name_of(*state.entry), " has no data; pass it a loader or a data ",
                            "module, or define ", short_name(stage), "_dataloader"));
  }
  if (stage == Stage::train && found.size() > 1) {
    throw UsageError("fit takes one training loader; make one that combines them");
  }
  if (!found.empty() && !model.has_step(stage)) {
    warn("there is a validation loader but no validation_step, so validation is skipped");
    return {};
  }
  return found;
}

Pass Engine::pass(Stage stage) const {
  Pass pass{.epoch = state.progress.epochs, .may_shuffle = !state.schedule.overfit};
  if (shards_data) {
    const Ranks& ranks = run.ranks();
    pass.shard = {ranks.global, ranks.world_size, stage == Stage::train || pads_evaluation,
                  seeds.order};
  }
  return pass;
}

// Training ends with the rank that has the fewest batches. In evaluation each runs all of its own.
void Engine::count_batches(Stage stage, const Loaders& found) {
  BatchCounts counts;
  const bool may_be_none = stage != Stage::train && !run.is_global_zero();
  for (size_t i = 0; i < found.size(); ++i) {
    counts.push_back(limited_count(stage, found[i].size_of(pass(stage).shard),
                                   state.schedule.limit_batches[stage], may_be_none));
  }
  std::vector<BatchCounts> all;
  for (const Value& theirs : run.collectives().all_gather_object(to_value(counts))) {
    if (all.emplace_back(from_value<BatchCounts>(theirs)).size() != counts.size()) {
      throw UsageError(
          concat("the ranks have different numbers of ", short_name(stage), " loaders"));
    }
  }
  spreads_[stage].clear();
  for (size_t i = 0; i < counts.size(); ++i) {
    const auto [fewest, most] = std::ranges::minmax(all, {}, [i](const auto& c) { return c[i]; });
    const bool uneven = fewest[i] && fewest[i] != most[i];
    const bool exact = stage == Stage::train || found[i].size_is_exact();
    spreads_[stage].push_back({exact ? fewest[i] : std::nullopt, uneven});
    if (stage != Stage::train) continue;
    counts[i] = fewest[i];
    if (uneven && run.is_global_zero()) {
      warn(concat("the ranks have from ", *fewest[i], " to ", *most[i],
                  " training batches, so each epoch ends after ", *fewest[i]));
    }
  }
  state.batch_counts[stage] = std::move(counts);
}

const Loaders& Engine::loaders(Stage stage) {
  const int64_t interval = state.schedule.reload_dataloaders_every_n_epochs;
  const int64_t age = state.progress.epochs - loaded_in_epoch_[stage];
  if (loaded_[stage] && (interval == 0 || age < interval)) return *loaded_[stage];

  // Rounded down, so that a resumed run reloads in the same epochs.
  const int64_t epoch = state.progress.epochs;
  const int64_t epoch_of_load = interval > 0 ? epoch - epoch % interval : 0;
  loaded_in_epoch_[stage] = interval > 0 && stage == Stage::train ? epoch_of_load : epoch;
  const BatchLimit limit = state.schedule.limit_batches[stage];
  Loaders found;
  if (!is_zero(limit)) seeds.with_shared_draws([&] { found = find_loaders(stage); }, epoch_of_load);
  count_batches(stage, found);
  return loaded_[stage].emplace(std::move(found));
}

}  // namespace nt
