#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <optional>
#include <utility>
#include <vector>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// A seed for torch's generators.
struct NT_API RNGConfig {
  int64_t seed = unset;

  static void describe(Fields<RNGConfig>& f);
};

/// Seeds torch's CPU and accelerator generators while it lives, and then restores them.
class NT_API RngContext {
 public:
  /// Without a seed, it does nothing.
  explicit RngContext(std::optional<int64_t> seed);
  explicit RngContext(const RNGConfig& config) : RngContext(validated(config).seed) {}
  RngContext(const RngContext&) = delete;
  RngContext& operator=(const RngContext&) = delete;
  ~RngContext();

 private:
  std::vector<std::pair<at::Generator, at::Tensor>> saved_;
};

}  // namespace nt
