#include "nshtrainer/trainer/resolve.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

void merge_keyword(Dict& tree, const std::string& key, const Value& value) {
  if (key == "logger" && value.kind() == Value::Kind::boolean) {
    if (!value.as_bool()) tree["loggers"] = List();
  } else if (key == "precision" && value.kind() == Value::Kind::integer) {
    tree[key] = value.summary();
  } else if ((key == "callbacks" || key == "plugins") && value.is_sequence() &&
             tree[key].is_sequence()) {
    std::ranges::copy(value.as_list(), std::back_inserter(tree[key].as_list()));
  } else {
    tree[key] = value;
  }
}

void check_barebones(const TrainerConfig& config, bool dev_run) {
  const std::map<std::string, bool> conflicts = {
      {"enable_checkpointing", config.enable_checkpointing == true},
      {"enable_progress_bar", config.enable_progress_bar == true},
      {"enable_model_summary", config.enable_model_summary == true},
      {"log_every_n_steps", config.log_every_n_steps.value_or(0) != 0},
      {"num_sanity_val_steps", config.num_sanity_val_steps.value_or(0) != 0},
      {"detect_anomaly", config.detect_anomaly == true},
      {"profiler", config.profiler && !config.experimental_barebones_profiler_enabled},
      {"shared_parameters", config.shared_parameters.has_value()},
      {"fast_dev_run", dev_run}};
  for (const auto& [field, conflicting] : conflicts) {
    if (conflicting) throw UsageError(concat("barebones turns ", field, " off; leave one unset"));
  }
}

int64_t dev_run_batches(const TrainerConfig& config) {
  return std::visit([](auto batches) -> int64_t { return batches; }, config.fast_dev_run);
}

Duration total_of(const DurationParts& parts) {
  const DurationParts units = {{"weeks", 604800},     {"days", 86400}, {"hours", 3600},
                               {"minutes", 60},       {"seconds", 1},  {"milliseconds", 1e-3},
                               {"microseconds", 1e-6}};
  Duration total{};
  for (const auto& [unit, count] : parts) {
    if (!units.contains(unit)) {
      throw ConfigError(concat(in_quotes(unit), " is not a unit of time such as hours or minutes"));
    }
    total += Duration(count * units.at(unit));
  }
  return total;
}

template <class Result, class Variant>
Result with_parts_totalled(const Variant& value) {
  return std::visit(
      []<class T>(const T& held) -> Result {
        if constexpr (std::same_as<T, DurationParts>) {
          return total_of(held);
        } else {
          return held;
        }
      },
      value);
}

std::optional<Clipping> resolve_clipping(const TrainerConfig& config) {
  Clipping clipping;
  if (const auto& given = config.gradient_clipping; given && given->enabled) {
    clipping = {given->value, given->algorithm};
  }
  clipping.value = config.gradient_clip_val.value_or(clipping.value);
  clipping.algorithm = config.gradient_clip_algorithm.value_or(clipping.algorithm);
  return clipping.value > 0 ? std::optional(clipping) : std::nullopt;
}

}  // namespace

TrainerConfig resolve_config(const TrainerConfig& config) {
  Value tree = to_value(config);
  for (const Dict* keywords : {&config.additional_lightning_kwargs, &config.lightning_kwargs}) {
    for (const auto& [key, value] : *keywords)
      merge_keyword(tree.as_dict(), key.as_string(), value);
  }
  auto resolved = from_value<TrainerConfig>(tree);
  resolved.lightning_kwargs = resolved.additional_lightning_kwargs = {};
  if (resolved.id.value_or("").empty()) resolved.id = TrainerConfig::generate_id();
  if (resolved.barebones) check_barebones(resolved, dev_run_batches(resolved) > 0);
  return resolved;
}

RunSettings resolve_settings(const TrainerConfig& config) {
  return {.id = *config.id,
          .name = config.full_name(),
          .project = config.project,
          .tags = config.tags,
          .notes = config.notes,
          .folder = config.directory.run_folder(*config.id),
          .primary_metric = config.primary_metric,
          .fast_dev_run = dev_run_batches(config) > 0,
          .barebones = config.barebones};
}

Schedule resolve_schedule(const TrainerConfig& config) {
  constexpr int64_t kDefaultEpochs = 1000;
  Schedule s{.min_epochs = config.min_epochs.value_or(0),
             .min_steps = config.min_steps.value_or(0),
             .limit_batches = {{config.limit_train_batches.value_or(1.0),
                                config.limit_val_batches.value_or(1.0),
                                config.limit_test_batches.value_or(1.0),
                                config.limit_predict_batches.value_or(1.0)}},
             .overfit = std::visit([](auto limit) { return limit > 0; }, config.overfit_batches),
             .check_val_every_n_epoch = config.check_val_every_n_epoch,
             .accumulate_grad_batches = config.accumulate_grad_batches,
             .reload_dataloaders_every_n_epochs = config.reload_dataloaders_every_n_epochs,
             .clipping = resolve_clipping(config)};
  if (config.max_steps >= 0) s.max_steps = config.max_steps;
  if (config.max_time) s.max_time = with_parts_totalled<Duration>(*config.max_time);
  if (config.max_epochs >= 0) s.max_epochs = config.max_epochs;
  if (!config.max_epochs && !s.max_steps && !s.max_time) s.max_epochs = kDefaultEpochs;
  if (config.val_check_interval) {
    s.val_check_interval =
        with_parts_totalled<decltype(s.val_check_interval)>(*config.val_check_interval);
  }
  if (config.barebones) s.num_sanity_val_steps = s.log_every_n_steps = 0;
  s.num_sanity_val_steps = config.num_sanity_val_steps.value_or(s.num_sanity_val_steps);
  s.log_every_n_steps = config.log_every_n_steps.value_or(s.log_every_n_steps);
  if (s.overfit)
    s.limit_batches[Stage::train] = s.limit_batches[Stage::validate] = config.overfit_batches;

  if (const int64_t batches = dev_run_batches(config)) {
    s.limit_batches.items.fill(batches);
    s.max_steps = batches;
    s.max_epochs = s.check_val_every_n_epoch = 1;
    s.max_time.reset();
    s.num_sanity_val_steps = 0;
    s.val_check_interval = 1.0;
  }
  return s;
}

}  // namespace nt
