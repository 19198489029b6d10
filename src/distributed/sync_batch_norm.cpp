#include "nshtrainer/distributed/sync_batch_norm.hpp"

#include <ATen/ATen.h>
#include <ATen/OpMathType.h>
#include <ATen/ops/batch_norm_compositeimplicitautograd_dispatch.h>
#include <ATen/ops/instance_norm_compositeimplicitautograd_dispatch.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/autograd/graph_task.h>
#include <torch/library.h>

#include <atomic>

#include "nshtrainer/support/error.hpp"

namespace nt {
namespace {

namespace stock = at::compositeimplicitautograd;
using MaybeTensor = std::optional<at::Tensor>;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

std::atomic<SyncBatchNormScope*> open_norm_scope = nullptr;
thread_local bool in_instance_norm = false;

MaybeTensor if_defined(const MaybeTensor& tensor) {
  return tensor && tensor->defined() ? tensor : std::nullopt;
}

at::DimVector all_but_channels(const at::Tensor& input) {
  at::DimVector dims = {0};
  for (int64_t dim = 2; dim < input.dim(); ++dim) dims.push_back(dim);
  return dims;
}

// Shapes one value for each channel so that it broadcasts over the input.
at::Tensor along_channels(const at::Tensor& values, const at::Tensor& input) {
  at::DimVector shape(input.dim(), 1);
  shape[1] = input.size(1);
  return values.to(at::toOpMathType(input.scalar_type())).view(shape);
}

struct ChannelMoments {
  at::Tensor count;
  at::Tensor mean;
  at::Tensor variance;
};

// Sums of squares would lose the variance of values that are far from zero.
ChannelMoments moments_over_ranks(const at::Tensor& input, Collectives& peers) {
  const at::Tensor own = at::zeros({3, input.size(1)}, input.options().dtype(at::kDouble));
  if (input.numel() > 0) {
    const auto [variance, mean] = at::var_mean(input.to(at::toOpMathType(input.scalar_type())),
                                               all_but_channels(input), /*unbiased=*/false);
    own[0].fill_(input.numel() / input.size(1));
    own[1].copy_(mean);
    own[2].copy_(variance);
  }
  const std::vector<at::Tensor> all = peers.all_gather(own).unbind(1);
  const at::Tensor count = all[0].sum(0);
  const at::Tensor shares = all[0] / count.clamp_min(1);
  const at::Tensor mean = (shares * all[1]).sum(0);
  return {count, mean, (shares * (all[2] + (all[1] - mean).square())).sum(0)};
}

struct NormalizeOverRanks : torch::autograd::Function<NormalizeOverRanks> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                            const MaybeTensor& weight, const MaybeTensor& bias,
                            const ChannelMoments& moments, double eps) {
    const at::Tensor inverse_deviation = (moments.variance + eps).rsqrt();
    const at::Tensor slope = weight ? inverse_deviation * *weight : inverse_deviation;
    context->save_for_backward({input, moments.count, moments.mean, inverse_deviation, slope});
    context->saved_data["weight"] = weight.has_value();
    context->saved_data["bias"] = bias.has_value();
    at::Tensor output = input - along_channels(moments.mean, input);
    output.mul_(along_channels(slope, input));
    if (bias) output.add_(along_channels(*bias, input));
    return output.to(input.scalar_type());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const SyncBatchNormScope* scope = SyncBatchNormScope::active();
    if (scope == nullptr || at::GradMode::is_enabled()) {
      throw UsageError(
          "with sync_batchnorm, backward must run within the training step, and without "
          "create_graph");
    }
    const variable_list saved = context->get_saved_variables();
    const auto& [input, count, mean, inverse_deviation, slope] =
        std::tie(saved[0], saved[1], saved[2], saved[3], saved[4]);
    const auto spread = [&](const at::Tensor& values) { return along_channels(values, saved[0]); };

    const at::Tensor normalized = (input - spread(mean)).mul_(spread(inverse_deviation));
    const at::Tensor gradient = gradients[0].to(normalized.scalar_type());
    const at::Tensor of_weight = (gradient * normalized).sum(all_but_channels(input));
    const at::Tensor of_bias = gradient.sum(all_but_channels(input));
    variable_list results(5);
    if (context->saved_data["weight"].toBool()) results[1] = of_weight;
    if (context->saved_data["bias"].toBool()) results[2] = of_bias;
    if (!context->needs_input_grad(0)) return results;

    // Every rank's loss depends on this rank's input, and counts as much as its own scale says.
    const at::Tensor own = at::stack({of_weight, of_bias}).to(at::kDouble) * scope->gradient_scale;
    const at::Tensor means =
        scope->peers.reduce(own, Reduction::sum) / (count * scope->gradient_scale);
    results[0] = (gradient - spread(means[1]))
                     .addcmul_(normalized, spread(means[0]), -1)
                     .mul_(spread(slope));
    return results;
  }
};

void blend_into(const MaybeTensor& running, const at::Tensor& latest, double momentum) {
  if (running) running->copy_(running->to(at::kDouble).lerp(latest, momentum));
}

at::Tensor batch_norm_over_ranks(const at::Tensor& input, const MaybeTensor& weight,
                                 const MaybeTensor& bias, const MaybeTensor& running_mean,
                                 const MaybeTensor& running_variance, bool training,
                                 double momentum, double eps, bool cudnn) {
  SyncBatchNormScope* scope = SyncBatchNormScope::active();
  if (scope == nullptr || !training || in_instance_norm) {
    return stock::batch_norm(input, weight, bias, running_mean, running_variance, training,
                             momentum, eps, cudnn);
  }
  for (const MaybeTensor* part : {&weight, &bias, &running_mean, &running_variance}) {
    TORCH_CHECK(!if_defined(*part) || (*part)->numel() == input.size(1), "batch norm has ",
                (*part)->numel(), " channels, but its input has ", input.size(1));
  }
  const ChannelMoments moments = moments_over_ranks(input.detach(), scope->peers);
  const at::Tensor unbiased = moments.variance * moments.count / (moments.count - 1).clamp_min(1);
  blend_into(if_defined(running_mean), moments.mean, momentum);
  blend_into(if_defined(running_variance), unbiased, momentum);
  return NormalizeOverRanks::apply(input, if_defined(weight), if_defined(bias), moments, eps);
}

// LibTorch computes it as a batch norm, in which each sample's channels count as channels.
at::Tensor local_instance_norm(const at::Tensor& input, const MaybeTensor& weight,
                               const MaybeTensor& bias, const MaybeTensor& running_mean,
                               const MaybeTensor& running_variance, bool use_input_statistics,
                               double momentum, double eps, bool cudnn) {
  const auto restore = c10::make_scope_exit(
      [outer = std::exchange(in_instance_norm, true)] { in_instance_norm = outer; });
  return stock::instance_norm(input, weight, bias, running_mean, running_variance,
                              use_input_statistics, momentum, eps, cudnn);
}

// Never undone, since other threads may be inside these kernels at exit.
const torch::Library* install_norm_kernels() {
  auto* aten = new torch::Library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  for (const auto key : {c10::DispatchKey::AutogradCPU, c10::DispatchKey::AutogradCUDA}) {
    aten->impl("batch_norm", torch::dispatch(key, TORCH_FN(batch_norm_over_ranks)));
    aten->impl("instance_norm", torch::dispatch(key, TORCH_FN(local_instance_norm)));
  }
  return aten;
}

}  // namespace

SyncBatchNormScope::SyncBatchNormScope(Collectives& peers)
    : peers(peers), outer_(open_norm_scope.exchange(this)) {
  [[maybe_unused]] static const torch::Library* const library = install_norm_kernels();
}

SyncBatchNormScope::~SyncBatchNormScope() { open_norm_scope = outer_; }

// Autograd has a thread for each GPU, on which checkpointed layers also run forward again.
SyncBatchNormScope* SyncBatchNormScope::active() {
  SyncBatchNormScope* scope = open_norm_scope;
  const bool applies = scope != nullptr && (torch::autograd::get_current_graph_task_id() != -1 ||
                                            scope->thread_ == std::this_thread::get_id());
  return applies ? scope : nullptr;
}

}  // namespace nt
