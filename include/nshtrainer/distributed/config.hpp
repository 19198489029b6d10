#pragma once

#include <memory>
#include <string_view>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/strategy.hpp"

namespace nt {

/// The kind of config that builds a strategy. An aggregate of this kind has
/// `std::shared_ptr<Strategy> create() const`.
class NT_API StrategyConfigBase : public ConfigBase {
 public:
  /// Builds the strategy.
  virtual std::shared_ptr<Strategy> create_strategy() const = 0;

  /// Every strategy config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct StrategyConfigBase::Adapter final : Adapted<StrategyConfigBase, T> {
  using Adapted<StrategyConfigBase, T>::Adapted;
  std::shared_ptr<Strategy> create_strategy() const override { return this->config.create(); }
};

/// Any strategy's config.
using StrategyConfig = AnyConfig<StrategyConfigBase>;

/// Data parallelism: each rank has the whole model and a share of the data.
struct NT_API DDPStrategyConfig {
  StartMethod start_method = StartMethod::popen;
  Duration timeout = LaunchOptions().timeout;
  double bucket_cap_mb = 25;
  bool broadcast_buffers = true;

  std::shared_ptr<Strategy> create() const;
  static void describe(Fields<DDPStrategyConfig>& f);
};

/// The strategy that a name such as `ddp_fork` stands for; throws a UsageError if there is none.
NT_API std::shared_ptr<Strategy> strategy_named(std::string_view name);

}  // namespace nt
