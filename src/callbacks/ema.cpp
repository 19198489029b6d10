#include "nshtrainer/callbacks/ema.hpp"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/_foreach_lerp.h>
#include <c10/core/GradMode.h>

#include <algorithm>

#include "callbacks/parameters.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

EMACallback::EMACallback(const EMACallbackConfig& config) : config_(validated(config)) {}

NamedTensors EMACallback::averages() const {
  NamedTensors named;
  for (const Slot& slot : slots_) named.emplace_back(slot.name, slot.average);
  return named;
}

void EMACallback::setup(Run& run, Entry) {
  if (std::ranges::count(run.callbacks(), state_key(), &Callback::state_key) > 1) {
    throw UsageError("there are two EMA callbacks, and the model can hold only one's weights");
  }
  if (run.strategy().is_sharded()) {
    throw UsageError("EMA is not supported under " + run.strategy().name() + "; use strategy ddp");
  }
  parameters_ = run.model().parameter_list();
  const auto names = parameter_names(run.model());
  const auto is_ours = [&](const Slot& slot) { return names.contains(id_of(slot.parameter)); };
  if (std::ranges::none_of(slots_, is_ours)) forget();
}

void EMACallback::forget() {
  restore_fully();
  slots_.clear();
  slot_of_.clear();
  steps_.clear();
  pending_.reset();
}

void EMACallback::on_exception(Run& run, const std::exception_ptr&) {
  settle(run);
  pending_.reset();
  end_evaluation();
}

void EMACallback::on_before_optimizer_step(Run& run, Optimizer& optimizer) {
  settle(run);
  if (swaps_ > 0) throw UsageError("cannot train while the model has the averaged weights");
  const auto& all = run.optimizers();
  const auto found = std::ranges::find(all, &optimizer, &std::shared_ptr<Optimizer>::get);
  pending_ = {static_cast<size_t>(found - all.begin()), optimizer.parameters(), run.global_step(),
              run.progress().skipped_steps};
  track(run, pending_->parameters);
}

void EMACallback::on_train_batch_end(Run& run, const StepOutput&, const Batch&,
                                     const BatchPosition&) {
  settle(run);
}

// A frozen parameter is its own average until it thaws.
void EMACallback::track(Run& run, const std::vector<at::Tensor>& parameters) {
  std::unordered_map<TensorId, std::string> names;
  for (const at::Tensor& parameter : parameters) {
    if (!parameter.requires_grad() || slot_of_.contains(id_of(parameter))) continue;
    if (names.empty()) names = parameter_names(run.model());
    const auto name = names.find(id_of(parameter));
    if (name == names.end()) {
      throw UsageError("EMA cannot save a parameter that is not the model's; register it there");
    }
    add_slot(name->second, parameter, parameter);
  }
}

void EMACallback::add_slot(const std::string& name, const at::Tensor& parameter,
                           const at::Tensor& average) {
  slot_of_[id_of(parameter)] = slots_.size();
  slots_.push_back(
      {name, parameter, average.detach().to(home_of(parameter), false, /*copy=*/true)});
}

// In half precision, an update's small share would be rounded away.
at::TensorOptions EMACallback::home_of(const at::Tensor& parameter) const {
  return at::device(config_.cpu_offload ? at::kCPU : parameter.device())
      .dtype(c10::promoteTypes(parameter.scalar_type(), at::kFloat));
}

// No hook follows a step, so each one that could need the averages first takes the step in.
void EMACallback::settle(const Run& run) {
  if (!pending_ || run.global_step() == pending_->global_step) return;
  const Step step = *std::exchange(pending_, std::nullopt);
  if (run.progress().skipped_steps != step.skipped_steps) return;
  if (steps_.size() <= step.optimizer) steps_.resize(step.optimizer + 1);
  if (steps_[step.optimizer]++ % config_.every_n_steps == 0) blend(step.parameters);
}

void EMACallback::blend(const std::vector<at::Tensor>& parameters) {
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  std::vector<at::Tensor> averages;
  std::vector<at::Tensor> weights;
  for (const at::Tensor& parameter : parameters) {
    const auto found = slot_of_.find(id_of(parameter));
    if (found == slot_of_.end()) continue;
    at::Tensor& average = slots_[found->second].average;
    const at::TensorOptions home = home_of(parameter);
    const auto at_home = [&](const at::Tensor& tensor) {
      return tensor.device() == home.device() && tensor.dtype() == home.dtype() ? tensor
                                                                                : tensor.to(home);
    };
    averages.push_back(average = at_home(average));
    weights.push_back(at_home(parameter));
  }
  if (!averages.empty()) at::_foreach_lerp_(averages, weights, 1 - config_.decay);
}

void EMACallback::start_evaluation(Run& run) {
  if (config_.validate_original_weights || std::exchange(evaluating_, true)) return;
  apply_averages(run);
}

void EMACallback::end_evaluation() {
  if (std::exchange(evaluating_, false)) restore_weights();
}

void EMACallback::apply_averages(Run& run) {
  settle(run);
  swap_in();
}

// The weights are copied, not rebound, so that optimizers, views and tied layers stay attached.
void EMACallback::swap_in() {
  if (swaps_++ > 0) return;
  const c10::NoGradGuard no_grad;
  for (Slot& slot : slots_) {
    slot.original = slot.parameter.to(home_of(slot.parameter).device(),
                                      slot.parameter.scalar_type(), false, /*copy=*/true);
    slot.parameter.copy_(slot.average);
  }
}

void EMACallback::restore_weights() {
  --swaps_;
  if (swaps_ <= 0) restore_fully();
}

void EMACallback::restore_fully() {
  swaps_ = 0;
  evaluating_ = false;
  const c10::NoGradGuard no_grad;
  for (Slot& slot : slots_) {
    if (slot.original.defined()) slot.parameter.copy_(std::exchange(slot.original, {}));
  }
}

std::shared_ptr<Callback> EMACallbackConfig::create(const RunSettings&) const {
  return std::make_shared<EMACallback>(*this);
}

void EMACallbackConfig::describe(Fields<EMACallbackConfig>& f) {
  using T = EMACallbackConfig;
  f.tag("ema");
  f.doc("Keeps an exponential moving average of the weights, and validates and tests with it.");
  f.add("decay", &T::decay, "The share of the average that each update keeps.")
      .required()
      .at_least(0)
      .at_most(1);
  f.add("validate_original_weights", &T::validate_original_weights,
        "Validate and test with the trained weights instead.");
  f.add("every_n_steps", &T::every_n_steps, "Optimizer steps between updates.").at_least(1);
  f.add("cpu_offload", &T::cpu_offload, "Keep the average in the CPU's memory.");
}

}  // namespace nt
