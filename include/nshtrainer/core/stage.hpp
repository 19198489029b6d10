#pragma once

#include <array>
#include <cstddef>

namespace nt {

/// The trainer method that is running.
enum class Entry { fit, validate, test, predict };

/// The entry points' names.
constexpr std::array<const char*, 4> enum_names(Entry) {
  return {"fit", "validate", "test", "predict"};
}

/// The loop that is running; a fit alternates between `train` and `validate`.
enum class Stage { train, validate, test, predict };

/// The stages' names.
constexpr std::array<const char*, 4> enum_names(Stage) {
  return {"train", "validate", "test", "predict"};
}

/// The name of an enumerator.
template <class E>
constexpr const char* name_of(E choice) {
  return enum_names(choice)[static_cast<size_t>(choice)];
}

/// The stage as it appears in `val_dataloader` and `limit_val_batches`.
constexpr const char* short_name(Stage stage) {
  return stage == Stage::validate ? "val" : name_of(stage);
}

/// The stage as it appears in `training_step` and `validation_step`.
constexpr const char* step_name(Stage stage) {
  constexpr std::array kNames = {"training_step", "validation_step", "test_step", "predict_step"};
  return kNames[static_cast<size_t>(stage)];
}

/// One `T` for each stage.
template <class T>
struct PerStage {
  std::array<T, 4> items{};

  T& operator[](Stage stage) { return items[static_cast<size_t>(stage)]; }
  const T& operator[](Stage stage) const { return items[static_cast<size_t>(stage)]; }
};

}  // namespace nt
