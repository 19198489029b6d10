#pragma once

#include <filesystem>
#include <memory>

#include "nshtrainer/checkpoint/files.hpp"
#include "nshtrainer/core/loader.hpp"
#include "nshtrainer/trainer/config.hpp"

namespace nt {

/// The config that a checkpoint holds under `key`; throws a UsageError if it holds none there.
NT_API const Value& stored_config(const Value& checkpoint, const std::string& key);

/// A model's hyperparameters from a checkpoint, or with `T = TrainerConfig` the trainer's.
template <Config T>
T hparams_from_checkpoint(const std::filesystem::path& path) {
  const char* key =
      std::same_as<T, TrainerConfig> ? "trainer_hyper_parameters" : "hyper_parameters";
  return from_value<T>(stored_config(load_checkpoint(path).state, key), path.string());
}

/// A module, or a data module that has `hparams()`, built from a checkpoint's hyperparameters and
/// holding its saved state.
template <class T>
std::shared_ptr<T> from_checkpoint(const std::filesystem::path& path) {
  constexpr bool kIsData = std::derived_from<T, DataModule>;
  using Hparams = std::remove_cvref_t<decltype(std::declval<T>().hparams())>;
  const Value checkpoint = load_checkpoint(path).state;
  const Value& stored =
      stored_config(checkpoint, kIsData ? "datamodule_hyper_parameters" : "hyper_parameters");
  auto built = std::make_shared<T>(from_value<Hparams>(stored, path.string()));
  if constexpr (kIsData) {
    if (const Value* state = checkpoint.find(built->state_key())) built->load_state_dict(*state);
  } else {
    built->configure_model();
    built->load_state_dict(checkpoint.at("state_dict"));
  }
  return built;
}

}  // namespace nt
