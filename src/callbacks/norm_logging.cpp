#include "nshtrainer/callbacks/norm_logging.hpp"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/dot.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cmath>

#include "callbacks/norm_order.hpp"
#include "callbacks/parameters.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt {
namespace {

struct NormField {
  const char* name;
  NormSetting NormLoggingCallbackConfig::* member;
  bool of_gradients;
  bool per_parameter;
  const char* doc;
};

constexpr std::array<NormField, 4> kNormFields = {{
    {"log_grad_norm", &NormLoggingCallbackConfig::log_grad_norm, true, false,
     "The p of the norm of all gradients together; true for 2, false for none."},
    {"log_grad_norm_per_param", &NormLoggingCallbackConfig::log_grad_norm_per_param, true, true,
     "The same for each gradient by itself."},
    {"log_param_norm", &NormLoggingCallbackConfig::log_param_norm, false, false,
     "The same for all parameters that have a gradient."},
    {"log_param_norm_per_param", &NormLoggingCallbackConfig::log_param_norm_per_param, false, true,
     "The same for each of those by itself."},
}};

bool is_on(const NormSetting& setting) { return setting != NormSetting(false); }

struct Norms {
  std::vector<MetricValue> each;
  MetricValue total;
};

bool suits_dot(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && tensor.layout() == at::kStrided &&
         tensor.is_non_overlapping_and_dense();
}

// On the CPU, a dot product is several times as fast as torch's norm.
Norms norms_by_dot(const std::vector<at::Tensor>& tensors) {
  Norms norms;
  double sum = 0;
  for (const at::Tensor& tensor : tensors) {
    const at::Tensor flat = tensor.as_strided({tensor.numel()}, {1});
    const double squares = *at::dot(flat, flat).const_data_ptr<float>();
    norms.each.emplace_back(std::sqrt(squares));
    sum += squares;
  }
  norms.total = std::sqrt(sum);
  return norms;
}

Norms measure_norms(const Strategy& strategy, const std::vector<at::Tensor>& parameters,
                    bool of_gradients, double p, bool each) {
  if (parameters.empty()) return {};
  std::vector<at::Tensor> tensors;
  tensors.reserve(parameters.size());
  for (const at::Tensor& parameter : parameters)
    tensors.push_back(of_gradients ? strategy.own_gradient(parameter)
                                   : strategy.own_weight(parameter));
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  if (p == 2 && !strategy.is_sharded() && std::ranges::all_of(tensors, suits_dot))
    return norms_by_dot(tensors);
  const at::Tensor stacked = strategy.norms_of(tensors, p);
  Norms norms{.total = at::linalg_vector_norm(stacked, p)};
  for (int64_t i = 0; each && i < stacked.size(0); ++i) norms.each.emplace_back(stacked[i]);
  return norms;
}

MetricMap norm_of_each(const Strategy& strategy, const std::string& stem, double p,
                       const NamedTensors& parameters, bool of_gradients) {
  std::vector<const std::string*> names;
  std::vector<at::Tensor> tensors;
  for (const auto& [name, parameter] : parameters) {
    if (!strategy.own_gradient(parameter).defined()) continue;
    names.push_back(&name);
    tensors.push_back(parameter);
  }
  if (tensors.empty()) return {};
  const Norms norms = measure_norms(strategy, tensors, of_gradients, p, /*each=*/true);
  const std::string prefix = stem + format_exact(p) + "_norm";
  MetricMap values{{prefix + "_total", norms.total}};
  for (size_t i = 0; i < names.size(); ++i) values.emplace(prefix + '/' + *names[i], norms.each[i]);
  return values;
}

std::string norm_prefix(Run& run, const Optimizer& optimizer) {
  const auto& all = run.optimizers();
  if (all.size() < 2) return "train/";
  const auto found = std::ranges::find(all, &optimizer, &std::shared_ptr<Optimizer>::get);
  return "train/optimizer_" + std::to_string(found - all.begin()) + '/';
}

}  // namespace

NormLoggingCallback::NormLoggingCallback(const NormLoggingCallbackConfig& config)
    : config_(validated(config)) {}

void NormLoggingCallback::on_train_epoch_start(Run& run) {
  parameters_ = run.model().parameter_list();
}

// Under manual optimization, the model clips before the step is announced.
void NormLoggingCallback::on_after_backward(Run& run) {
  early_.clear();
  if (run.model().automatic_optimization() || run.strategy().has_local_gradients()) return;
  const auto loss_scale = run.precision().scale(at::scalar_tensor(1, at::kDouble)).item<double>();
  for (const auto& optimizer : run.optimizers()) {
    early_[optimizer.get()] = measure(run, *optimizer, loss_scale);
  }
}

void NormLoggingCallback::on_before_optimizer_step(Run& run, Optimizer& optimizer) {
  const auto early = early_.extract(&optimizer);
  const MetricMap values = early ? std::move(early.mapped()) : measure(run, optimizer, 1);
  for (const auto& [name, value] : values) run.metrics().log(name, value);
}

MetricMap NormLoggingCallback::measure(Run& run, const Optimizer& optimizer,
                                       double loss_scale) const {
  std::vector<at::Tensor> stepped = optimizer.parameters();
  std::erase_if(stepped, [&](const at::Tensor& parameter) {
    return !run.strategy().own_gradient(parameter).defined();
  });
  NamedTensors unscaled;
  if (run.precision().scales_loss()) {
    // The gradients of other optimizers still carry the loss scale.
    std::ranges::copy_if(
        parameters_, std::back_inserter(unscaled),
        [ids = ids_of(stepped)](const auto& item) { return ids.contains(id_of(item.second)); });
  }
  const NamedTensors& named = run.precision().scales_loss() ? unscaled : parameters_;

  const std::string prefix = norm_prefix(run, optimizer);
  MetricMap values;
  for (const NormField& field : kNormFields) {
    if (!is_on(config_.*field.member)) continue;
    const double p = norm_order(config_.*field.member);
    const std::string stem = prefix + (field.of_gradients ? "grad_" : "param_");
    MetricMap norms;
    if (field.per_parameter) {
      norms = norm_of_each(run.strategy(), stem, p, named, field.of_gradients);
    } else {
      norms[stem + "norm"] =
          measure_norms(run.strategy(), stepped, field.of_gradients, p, /*each=*/false).total;
    }
    if (field.of_gradients && loss_scale != 1) {
      for (auto& item : norms) item.second = item.second.divided(loss_scale);
    }
    values.merge(norms);
  }
  return values;
}

std::shared_ptr<Callback> NormLoggingCallbackConfig::create(const RunSettings&) const {
  const auto wanted = [this](const NormField& field) { return is_on(this->*field.member); };
  if (std::ranges::none_of(kNormFields, wanted)) return nullptr;
  return std::make_shared<NormLoggingCallback>(*this);
}

void NormLoggingCallbackConfig::describe(Fields<NormLoggingCallbackConfig>& f) {
  f.tag("norm_logging");
  f.doc("Logs the norms of gradients and parameters.");
  for (const NormField& field : kNormFields) f.add(field.name, field.member, field.doc);
  f.rule([](const NormLoggingCallbackConfig& config) {
    for (const NormField& field : kNormFields) {
      const NormSetting& setting = config.*field.member;
      std::string problem = is_on(setting) ? norm_order_problem(field.name, setting) : "";
      if (!problem.empty()) return problem;
    }
    return std::string();
  });
}

}  // namespace nt
