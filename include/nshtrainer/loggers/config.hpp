#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/logger.hpp"
#include "nshtrainer/core/settings.hpp"

namespace nt {

/// The kind of config that builds a logger. An aggregate of this kind has the members `enabled`,
/// `priority` and `log_dir`, and `std::shared_ptr<Logger> create(const RunSettings&) const`.
class NT_API LoggerConfigBase : public ConfigBase {
 public:
  /// Builds the logger, or gives null if it is disabled.
  virtual std::shared_ptr<Logger> create_logger(const RunSettings& settings) const = 0;
  /// Loggers of higher priority come first.
  virtual int64_t priority() const = 0;

  /// Every logger config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct LoggerConfigBase::Adapter final : Adapted<LoggerConfigBase, T> {
  using Adapted<LoggerConfigBase, T>::Adapted;
  std::shared_ptr<Logger> create_logger(const RunSettings& settings) const override {
    return this->config.enabled ? this->config.create(settings) : nullptr;
  }
  int64_t priority() const override { return this->config.priority; }
};

/// Any logger's config.
using LoggerConfig = AnyConfig<LoggerConfigBase>;

/// Declares the fields that every logger config has.
template <class T>
void describe_logger(Fields<T>& f) {
  f.add("enabled", &T::enabled, "Whether the logger is built.");
  f.add("priority", &T::priority, "Loggers of higher priority come first.");
  f.add("log_dir", &T::log_dir, "The base folder, in place of `log/<name>` in the run's folder.");
}

/// A logger's folder: the base folder, then the run's name if it has one, then its id.
NT_API std::filesystem::path logger_folder(const std::optional<std::filesystem::path>& log_dir,
                                           std::string_view logger, const RunSettings& settings);

}  // namespace nt
