#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/nn/dtype.hpp"

// The strategies of Python libraries. A C++ program can load and save these configs, but `create`
// throws a UsageError that says what to do instead.
namespace nt {

/// Divides weights, gradients and optimizer state among the ranks, with torch's `fully_shard`.
struct NT_API FSDPStrategyConfig {
  std::vector<std::string> wrap_classes;
  std::optional<int64_t> min_num_params;
  bool reshard_after_forward = true;
  bool cpu_offload = false;
  std::optional<DTypeConfig> param_dtype;
  std::optional<DTypeConfig> reduce_dtype;
  Duration timeout = LaunchOptions().timeout;

  [[noreturn]] static std::shared_ptr<Strategy> create();
  static void describe(Fields<FSDPStrategyConfig>& f);
};

/// Divides a fit's state among the ranks, with DeepSpeed's ZeRO.
struct NT_API DeepSpeedStrategyConfig {
  int64_t stage = 2;
  int64_t bucket_size = 200'000'000;
  Duration timeout = LaunchOptions().timeout;

  [[noreturn]] static std::shared_ptr<Strategy> create();
  static void describe(Fields<DeepSpeedStrategyConfig>& f);
};

}  // namespace nt
