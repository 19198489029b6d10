#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nshtrainer/core/optimizer.hpp"
#include "nshtrainer/optim/update_rule.hpp"

namespace nt {

/// Parameters that share options, such as `{{"lr", 1e-4}, {"name", "encoder"}}`.
struct ParamGroup {
  std::vector<at::Tensor> params;
  /// Those that differ from the optimizer's.
  Dict options;
};

/// An optimizer made of an update rule, with `torch.optim`'s groups and state layout.
class NT_API NativeOptimizer final : public Optimizer {
 public:
  /// Throws if a group's options are invalid.
  using OptionCheck = std::function<void(const Dict& options)>;

  /// A group may set any key of `defaults`, a `name`, and what schedulers keep there.
  NativeOptimizer(std::string name, UpdateRule rule, Dict defaults, std::vector<ParamGroup> groups,
                  OptionCheck check = {});

  std::string name() const override { return name_; }
  void step() override;
  std::vector<at::Tensor> parameters() const override;
  size_t group_count() const override { return groups_.size(); }
  Value option(size_t group, const std::string& key) const override;
  void set_option(size_t group, const std::string& key, const Value& value) override;
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;

 private:
  void check_key(const std::string& key) const;
  void check_options(const Dict& options) const;
  Dict restored_options(size_t group, const Dict& saved) const;

  std::string name_;
  UpdateRule rule_;
  Dict defaults_;
  OptionCheck check_;
  std::vector<ParamGroup> groups_;
  std::vector<ParamState> states_;  // One per parameter, in the groups' order.
};

}  // namespace nt
