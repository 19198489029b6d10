#include "trainer/updater.hpp"

#include <ATen/ops/scalar_tensor.h>

#include <cmath>

#include "nshtrainer/core/gradients.hpp"
#include "nshtrainer/distributed/sync_batch_norm.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

void check_loss(const StepOutput& output) {
  if (output.loss.numel() != 1) {
    throw UsageError(concat("training_step returned a loss of shape ", output.loss.sizes(),
                            ", not a scalar; reduce it, for example with mean()"));
  }
  if (!output.loss.requires_grad()) {
    throw UsageError(
        "training_step returned a loss that has no gradient; do not detach it or compute it with "
        "gradients off, and check that some parameter requires one");
  }
  if (!std::isfinite(output.loss_weight) || output.loss_weight < 0) {
    throw UsageError(concat("loss_weight must be 0 or more, but is ", output.loss_weight));
  }
}

}  // namespace

void Updater::configure() {
  {
    const InHook guard = engine_.in({"configure_optimizers"});
    state_.optimizers = engine_.model.configure_optimizers();
  }
  automatic_ = engine_.model.automatic_optimization();
  const size_t optimizers = state_.optimizers.optimizers.size();
  if (automatic_ && optimizers == 0) {
    throw UsageError(
        "fit has no optimizer; return one from configure_optimizers, or turn "
        "automatic_optimization off");
  }
  if (automatic_ && optimizers > 1) {
    throw UsageError(concat("configure_optimizers returned ", optimizers, " optimizers; turn ",
                            "automatic_optimization off and step them in training_step"));
  }
  if (!automatic_ && state_.strategy->is_sharded()) {
    throw UsageError(concat("manual optimization is not supported under ", state_.strategy->name(),
                            "; use strategy ddp"));
  }
  if (!automatic_ && state_.schedule.clipping) {
    throw UsageError("manual optimization does not clip for you; call clip_gradients instead");
  }
  if (!automatic_ && state_.schedule.accumulate_grad_batches != 1) {
    throw UsageError(
        "manual optimization does not accumulate for you; unset accumulate_grad_batches");
  }
}

StepOutput Updater::train(const Batch& batch, const BatchPosition& position) {
  StepOutput output;
  engine_.consensus.begin_batch();
  std::optional<SyncBatchNormScope> batch_norm;
  if (engine_.syncs_batch_norm) batch_norm.emplace(*state_.collectives);
  if (!automatic_) {
    output = engine_.step(Stage::train, batch, position);
    engine_.consensus.end_batch();
    if (output.loss.defined()) output.loss = output.loss.detach();
    return output;
  }
  if (state_.optimizers.optimizers.empty())
    throw UsageError("the trainer's optimizers were removed");
  const bool first = !accumulating();
  if (first) window_ = {.size = state_.schedule.accumulate_grad_batches};
  const double earlier_weight = window_.weight;
  const bool completes = ++window_.batches >= window_.size || state_.last_batch;
  bool ran = false;
  const Closure closure = [&] {
    ran = true;
    window_.weight = earlier_weight;
    output = engine_.step(Stage::train, batch, position);
    if (first) {
      const std::shared_ptr<Optimizer> optimizer = state_.optimizers.optimizers.at(0);
      engine_.call({"on_before_zero_grad", LogRule::per_step}, &Hooks::on_before_zero_grad,
                   *optimizer);
      engine_.model.optimizer_zero_grad(*optimizer, position);
    }
    return backward_weighted(output, earlier_weight, completes);
  };
  if (completes) {
    update(closure, position);
    engine_.consensus.end_batch();
  } else {
    closure();
  }
  if (!ran) {
    throw UsageError(
        "the closure that runs training_step was never called; pass it on, as in "
        "optimizer.step(closure=optimizer_closure)");
  }
  return output;
}

at::Tensor Updater::backward_weighted(StepOutput& output, double earlier_weight, bool completes) {
  const bool share = completes && has_peers();
  if (output.loss_weight == 0) output.loss.reset();
  if (output.loss.defined()) check_loss(output);
  const double unit =
      state_.strategy->agree_on_weight(output.loss.defined() ? output.loss_weight : 0);
  if (!output.loss.defined()) {
    if (engine_.syncs_batch_norm) {
      throw UsageError(
          "with sync_batchnorm the ranks run backward together, so training_step must return a "
          "loss whose loss_weight is above 0");
    }
    // A rank that skips its batch still takes part in the others' update.
    if (share) combine_gradients({});
    return std::exchange(shared_loss_, {});
  }
  if (window_.unit == 0) window_.unit = unit;
  const double weight = output.loss_weight / window_.unit;
  window_.weight = earlier_weight + weight;

  at::Tensor loss = std::exchange(output.loss, output.loss.detach());
  if (weight != 1) loss = loss.mul(weight);
  if (window_.size != 1) loss = loss.div(window_.size);
  backward(loss, share);
  return share ? std::exchange(shared_loss_, {}) : loss;
}

void Updater::flush(const BatchPosition& position) {
  update([] { return at::Tensor(); }, position);
}

void Updater::update(const Closure& closure, const BatchPosition& position) {
  const InHook guard = engine_.in({"optimizer_step", LogRule::per_step});
  // A hook may replace the optimizers meanwhile.
  const std::shared_ptr<Optimizer> optimizer = state_.optimizers.optimizers.at(0);
  engine_.model.optimizer_step(*optimizer, closure, position);
  // Once, however often an override has stepped.
  ++state_.progress.global_step;
  window_ = {};
}

Contribution Updater::contribution() const {
  if (!automatic_) return {};
  return {window_.unit * static_cast<double>(window_.size), window_.unit * window_.weight};
}

void Updater::combine_gradients(const at::Tensor& loss) {
  const Profiled profiled("combine_gradients", engine_.profiler);
  Contribution all = contribution();
  all.notes = engine_.consensus.ballot();
  const c10::Device device = state_.device;
  const at::Tensor own =
      loss.defined() && automatic_ ? loss.detach().reshape({}) : at::scalar_tensor(0, device);
  // Reading a loss that is not on the CPU would wait for its device.
  all.notes.push_back(device.is_cpu() ? own.item<double>() * all.scale : 0);
  state_.strategy->combine_gradients(engine_.run, all);
  engine_.consensus.count(all.notes);
  if (!automatic_ || all.weight == 0) return;
  window_.weight = static_cast<double>(window_.size);
  shared_loss_ = device.is_cpu()
                     ? at::scalar_tensor(all.notes.back() / all.weight, at::kDouble)
                     : state_.collectives->reduce(own.to(at::kFloat).mul(all.scale / all.weight),
                                                  Reduction::sum);
}

void Updater::backward(const at::Tensor& loss, bool share) {
  share = share && has_peers();
  const at::Tensor scaled = state_.precision->scale(loss);
  engine_.call({"on_before_backward", LogRule::per_step}, &Hooks::on_before_backward, scaled);
  {
    const Profiled profiled("backward", engine_.profiler);
    // Buckets that leave early may do so between different batch norm layers on different ranks.
    SyncBatchNormScope* batch_norm = SyncBatchNormScope::active();
    if (share && batch_norm == nullptr) state_.strategy->expect_last_backward(contribution().scale);
    if (batch_norm != nullptr) batch_norm->gradient_scale = contribution().scale;
    engine_.model.backward(scaled);
    if (batch_norm != nullptr) batch_norm->gradient_scale = 1;
  }
  if (share) combine_gradients(loss);
  engine_.call({"on_after_backward", LogRule::per_step}, &Hooks::on_after_backward);
}

void Updater::prepare_gradients(Optimizer& optimizer) {
  // Manual optimization may have run backward itself, or held the gradients back.
  if (!automatic_ && state_.strategy->has_local_gradients()) combine_gradients({});
  state_.precision->unscale(optimizer);
  const auto size = static_cast<double>(window_.size);
  if (window_.weight > 0 && window_.weight != size) {
    scale_gradients(state_.strategy->own_gradients(optimizer.parameters()),
                    size / std::exchange(window_.weight, size));
  }
  engine_.call({"on_before_optimizer_step", LogRule::per_step}, &Hooks::on_before_optimizer_step,
               optimizer);
  if (automatic_) engine_.model.configure_gradient_clipping(optimizer, state_.schedule.clipping);
}

void Updater::step_optimizer(Optimizer& optimizer, const Closure& closure) {
  const Closure gradients = [&] {
    at::Tensor loss = closure ? closure() : at::Tensor();
    prepare_gradients(optimizer);
    return loss;
  };
  if (state_.precision->scales_loss()) {
    gradients();
    cancelled_ = !state_.precision->accept_update(optimizer);
    if (!cancelled_) state_.strategy->step(optimizer, {});
    state_.progress.skipped_steps += cancelled_;
  } else {
    state_.strategy->step(optimizer, gradients);
  }
  if (!automatic_) ++state_.progress.global_step;
}

Value Updater::state_dict() const {
  // Under manual optimization any gradient may be waiting for more batches.
  if (automatic_ && !accumulating()) return {};
  if (state_.strategy->is_sharded())
    return Dict{{"size", window_.size}, {"batches", window_.batches}};
  Dict gradients;
  for (const auto& [name, parameter] : engine_.model.parameter_list()) {
    const at::Tensor& gradient = parameter.grad();
    if (gradient.defined()) gradients[name] = gradient.is_sparse() ? gradient.to_dense() : gradient;
  }
  return Dict{{"size", window_.size},
              {"batches", window_.batches},
              {"unit", window_.unit},
              {"weight", window_.weight},
              {"gradients", std::move(gradients)}};
}

void Updater::load_state_dict(const Value& state) {
  if (state.is_null()) return;
  window_ = {state.at("size").as_int(), state.at("batches").as_int()};
  if (state.find("gradients") == nullptr || state_.strategy->is_sharded()) {
    warn(
        "the checkpoint was saved between updates, and sharded gradients are not kept, so the "
        "next update lacks some batches and the resumed run is not bit-exact");
    return;
  }
  window_.unit = state.at("unit").as_double();
  window_.weight = state.at("weight").as_double();
  for (const auto& [name, parameter] : engine_.model.parameter_list()) {
    const Value* saved = state.at("gradients").find(name);
    parameter.mutable_grad() =
        saved != nullptr ? parameter.detach().clone().copy_(as_tensor(*saved)) : at::Tensor();
  }
}

}  // namespace nt
