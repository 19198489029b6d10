#include "nshtrainer/trainer/assembly.hpp"

#include <algorithm>

#include "nshtrainer/callbacks/checkpoint/base.hpp"
#include "nshtrainer/callbacks/model_summary.hpp"
#include "nshtrainer/callbacks/origin.hpp"
#include "nshtrainer/callbacks/progress_bar.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::vector<CallbackWithMetadata> build_all(const std::vector<CallbackConfig>& configs,
                                            const RunSettings& settings) {
  std::vector<CallbackWithMetadata> all;
  for (const CallbackConfig& config : configs) {
    std::ranges::move(with_origin(config->create_callbacks(settings), config->dump(), settings),
                      std::back_inserter(all));
  }
  return all;
}

bool shares_folder(Callback& callback, const std::vector<CallbackWithMetadata>& others) {
  auto* own = dynamic_cast<CheckpointBase*>(&callback);
  return own != nullptr && std::ranges::any_of(others, [&](const CallbackWithMetadata& entry) {
           auto* other = dynamic_cast<CheckpointBase*>(entry.callback.get());
           return other != nullptr && other->options().folder == own->options().folder;
         });
}

std::vector<CallbackWithMetadata> configured_callbacks(const TrainerConfig& config,
                                                       const RunSettings& settings) {
  std::vector<CallbackWithMetadata> all;
  const auto add = [&](std::vector<CallbackWithMetadata> built) {
    for (CallbackWithMetadata& entry : built) {
      if (shares_folder(*entry.callback, all)) {
        throw UsageError(
            concat("two checkpoint callbacks would prune each other's files in ",
                   dynamic_cast<CheckpointBase&>(*entry.callback).options().folder.string(),
                   "; give one of them a dirpath"));
      }
      all.push_back(std::move(entry));
    }
  };
  const auto add_field = [&](const auto& field) {
    add(with_origin(build_callbacks(field, settings), to_value(field), settings));
  };
  const auto add_if_set = [&](const auto& field) {
    if (field) add_field(*field);
  };
  add_field(config.directory.setup_callback);
  add_if_set(config.early_stopping);
  std::vector<CallbackWithMetadata> listed = build_all(config.callbacks, settings);
  if (saves_checkpoints(config, settings)) {
    auto standard = build_all(config.checkpoint_saving.checkpoint_callbacks, settings);
    std::erase_if(standard,
                  [&](const auto& entry) { return shares_folder(*entry.callback, listed); });
    add(std::move(standard));
  }
  add_if_set(config.lr_monitor);
  add_if_set(config.log_epoch);
  add_if_set(config.log_norms);
  add_field(config.hf_hub);
  add_if_set(config.shared_parameters);
  add_if_set(config.reduce_lr_on_plateau_sanity_checking);
  add_if_set(config.auto_set_debug_flag);
  add_if_set(config.auto_validate_metrics);
  add(std::move(listed));
  return all;
}

bool same_class(const Callback& a, const Callback& b) { return a.is_kind_of(b) && b.is_kind_of(a); }

// Of several that would each give way, the first stays.
Callbacks without_repeats(const std::vector<CallbackWithMetadata>& built) {
  Callbacks kept;
  for (const auto& entry : built) {
    const auto outranks = [&](const CallbackWithMetadata& other) {
      return (&other < &entry || !other.metadata.ignore_if_exists) &&
             same_class(*other.callback, *entry.callback);
    };
    if (!entry.metadata.ignore_if_exists || std::ranges::none_of(built, outranks)) {
      kept.push_back(entry.callback);
    }
  }
  return kept;
}

void add_unless_present(Callbacks& callbacks, const std::shared_ptr<Callback>& standard) {
  if (std::ranges::none_of(callbacks,
                           [&](const auto& given) { return given->is_kind_of(*standard); })) {
    callbacks.push_back(standard);
  }
}

Callbacks checkpoints_last(Callbacks callbacks) {
  std::ranges::stable_partition(callbacks, [](const auto& callback) {
    return callback->role() != Callback::Role::checkpoint;
  });
  return callbacks;
}

}  // namespace

bool saves_checkpoints(const TrainerConfig& config, const RunSettings& settings) {
  return config.checkpoint_saving.enabled && config.enable_checkpointing != false &&
         !settings.fast_dev_run && !settings.barebones;
}

Loggers assemble_loggers(const TrainerConfig& config, const RunSettings& settings,
                         const Loggers& given) {
  if (settings.fast_dev_run) return {};
  std::vector<LoggerConfig> configs = config.enabled_loggers();
  std::ranges::stable_sort(configs, std::greater(), [](const auto& c) { return c->priority(); });
  Loggers loggers;
  for (const LoggerConfig& logger_config : configs) {
    if (auto logger = logger_config->create_logger(settings)) loggers.push_back(std::move(logger));
  }
  loggers.insert(loggers.end(), given.begin(), given.end());
  return loggers;
}

std::shared_ptr<Profiler> assemble_profiler(const TrainerConfig& config,
                                            const RunSettings& settings) {
  if (!config.profiler) return nullptr;
  const auto* name = std::get_if<std::string>(&*config.profiler);
  const auto chosen = name == nullptr
                          ? std::get<ProfilerConfig>(*config.profiler)
                          : from_value<ProfilerConfig>(Dict{{"name", *name}, {"filename", ""}});
  return chosen->create_profiler(settings);
}

Callbacks assemble_callbacks(const TrainerConfig& config, const RunSettings& settings,
                             const Callbacks& given) {
  std::vector<CallbackWithMetadata> built = configured_callbacks(config, settings);
  if (config.barebones) {
    std::erase_if(built, [](const auto& entry) { return !entry.metadata.enabled_for_barebones; });
  }
  std::ranges::stable_sort(built, std::greater(),
                           [](const auto& e) { return e.metadata.priority; });
  Callbacks callbacks = without_repeats(built);
  callbacks.insert(callbacks.end(), given.begin(), given.end());
  const auto saves = [](const auto& callback) {
    return callback->role() == Callback::Role::checkpoint;
  };
  if (config.enable_checkpointing == false && std::ranges::any_of(callbacks, saves)) {
    throw UsageError("enable_checkpointing is off, but a checkpoint callback was given; drop one");
  }
  if (config.enable_progress_bar.value_or(!config.barebones ||
                                          config.experimental_barebones_progress_bar_enabled)) {
    add_unless_present(callbacks, std::make_shared<ProgressBar>());
  }
  if (config.enable_model_summary.value_or(!config.barebones)) {
    add_unless_present(callbacks, std::make_shared<ModelSummary>());
  }
  return checkpoints_last(std::move(callbacks));
}

Callbacks merge_callbacks(Callbacks existing, const Callbacks& added) {
  if (added.empty()) return existing;
  std::erase_if(existing, [&](const auto& old) {
    return std::ranges::any_of(added,
                               [&](const auto& callback) { return callback->is_kind_of(*old); });
  });
  existing.insert(existing.end(), added.begin(), added.end());
  return checkpoints_last(std::move(existing));
}

}  // namespace nt
