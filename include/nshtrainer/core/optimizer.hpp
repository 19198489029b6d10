#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/core/state.hpp"

namespace nt {

/// Runs forward and backward, and returns the loss, which is undefined if the batch was skipped.
using Closure = std::function<at::Tensor()>;

/// Updates parameters from their gradients. Options and state are laid out as in `torch.optim`.
class NT_API Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// The class's name, such as `AdamW`.
  virtual std::string name() const = 0;

  /// Updates the parameters from the gradients that they hold.
  virtual void step() = 0;
  /// Computes the gradients and updates. A line search overrides it to run the closure many times.
  virtual void step_with(const Closure& closure);
  /// Drops the gradients.
  virtual void zero_grad();

  /// The parameters of all groups.
  virtual std::vector<at::Tensor> parameters() const = 0;
  /// The number of parameter groups.
  virtual size_t group_count() const = 0;
  /// A group's option, such as `lr`, or null if it has none of that name.
  virtual Value option(size_t group, const std::string& key) const = 0;
  /// Sets a group's option.
  virtual void set_option(size_t group, const std::string& key, const Value& value) = 0;

  /// `{"state": ..., "param_groups": ...}`, sharing its tensors with the optimizer.
  virtual Value state_dict() const = 0;
  /// Replaces the options and state with copies of saved ones.
  virtual void load_state_dict(const Value& state) = 0;
};

/// Changes an optimizer's learning rates over time.
class NT_API Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Moves on by one interval. Only a scheduler that monitors a metric is given its value.
  virtual void step(std::optional<double> metric) = 0;

  /// What a checkpoint should hold.
  virtual Value state_dict() const = 0;
  /// Restores what `state_dict` gave.
  virtual void load_state_dict(const Value& state) = 0;
};

/// The unit in which a scheduler advances.
enum class Interval { epoch, step };

/// The intervals' names.
constexpr std::array<const char*, 2> enum_names(Interval) { return {"epoch", "step"}; }

/// A scheduler, and when the loop steps it.
struct ScheduledLR {
  std::shared_ptr<Scheduler> scheduler;
  /// The optimizer whose rates it sets.
  std::shared_ptr<Optimizer> optimizer;
  Interval interval = Interval::epoch;
  int64_t frequency = 1;
  /// The metric of a plateau scheduler, which steps after validation.
  std::optional<std::string> monitor;
  /// Whether an absent metric is an error, or else a warning.
  bool strict = true;
  /// The name under which its rates are logged.
  std::optional<std::string> name;
};

/// What `configure_optimizers` returns.
struct Optimizers {
  Optimizers() = default;
  /// One optimizer, and any schedulers.
  template <std::derived_from<Optimizer> T>
  Optimizers(std::shared_ptr<T> optimizer, std::vector<ScheduledLR> its_schedulers = {})
      : optimizers{std::move(optimizer)}, schedulers(std::move(its_schedulers)) {}
  /// Several optimizers, which need manual optimization.
  Optimizers(std::vector<std::shared_ptr<Optimizer>> several, std::vector<ScheduledLR> all = {})
      : optimizers(std::move(several)), schedulers(std::move(all)) {}

  std::vector<std::shared_ptr<Optimizer>> optimizers;
  std::vector<ScheduledLR> schedulers;
};

}  // namespace nt
