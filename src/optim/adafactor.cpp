#include "nshtrainer/optim/adafactor.hpp"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/mul.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "nshtrainer/support/error.hpp"
#include "optim/builtin.hpp"
#include "optim/options.hpp"
#include "optim/slots.hpp"

namespace nt::optim {
namespace {

double machine_epsilon(at::ScalarType type) {
  switch (type) {
    case at::kDouble: return std::numeric_limits<double>::epsilon();
    case at::kHalf: return std::numeric_limits<at::Half>::epsilon();
    case at::kBFloat16: return std::numeric_limits<at::BFloat16>::epsilon();
    default: return std::numeric_limits<float>::epsilon();
  }
}

double root_mean_square(const at::Tensor& tensor) {
  return at::linalg_vector_norm(tensor).item<double>() / std::sqrt(tensor.numel());
}

void start_adafactor(ParamSlot& slot) {
  if (slot.param.is_complex()) throw UsageError("Adafactor cannot update complex parameters");
  if (!slot.state->empty() || slot.param.dim() < 2) return;
  start_state(slot, {});
  for (const auto& [key, from_end] : {std::pair("row_var", 1), std::pair("col_var", 2)}) {
    std::vector<int64_t> shape = slot.param.sizes().vec();
    shape[shape.size() - from_end] = 1;
    slot.state->emplace(key, slot.param.new_zeros(shape));
  }
}

// Takes in the gradient, and returns a new tensor with the estimate of its mean square.
at::Tensor estimate_square(const ParamSlot& slot, double weight, double eps) {
  at::Tensor square = slot.grad.mul(slot.grad);
  if (square.dim() < 2) return square.copy_(state_of(slot, "variance").lerp_(square, weight));
  const at::Tensor& rows = state_of(slot, "row_var").lerp_(square.mean(-1, true), weight);
  const at::Tensor& columns = state_of(slot, "col_var").lerp_(square.mean(-2, true), weight);
  return at::mul_out(square, rows.div(rows.mean(-2, true).clamp_min_(eps)), columns);
}

// Its sums over rows and columns do not fit a formula of single elements.
void adafactor_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const double lr = options.number("lr");
  const double decay = options.number("weight_decay");
  const double direction = options.flag("maximize") ? 1 : -1;
  const double largest_update = options.number("d");
  const List& eps = options.at("eps").as_list();
  if (eps.size() != 2) throw UsageError("Adafactor's option eps is the pair of eps1 and eps2");
  require_dense(slots);
  for (ParamSlot& slot : slots) start_adafactor(slot);
  for (const Slots run : begin_step(slots, {{"variance"}})) {
    const double step = counter(run, "step");
    const double weight = std::pow(step, options.number("beta2_decay"));
    for (const ParamSlot& slot : run) {
      const double eps1 =
          eps[0].is_null() ? machine_epsilon(slot.param.scalar_type()) : eps[0].as_double();
      const double scale = std::max(eps[1].as_double(), root_mean_square(slot.param));
      if (decay != 0) slot.param.mul_(1 - lr * decay);
      const at::Tensor update = estimate_square(slot, weight, eps1);
      update.clamp_min_(eps1 * eps1).rsqrt_().mul_(slot.grad);
      const double excess = std::max(1.0, root_mean_square(update) / largest_update);
      slot.param.add_(update, direction * scale * std::min(lr, 1 / std::sqrt(step)) / excess);
    }
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> AdafactorConfig::create(std::vector<ParamGroup> groups) const {
  Dict options = optim::options_of(*this, {{"d", 1.0}, {"foreach", nullptr}});
  options["eps"] = Tuple{{to_value(eps1), eps2}};
  options.erase("eps1");
  options.erase("eps2");
  return optim::make_optimizer(schema_of<AdafactorConfig>(), std::move(options),
                               optim::adafactor_rule, std::move(groups));
}

void AdafactorConfig::describe(Fields<AdafactorConfig>& f) {
  using T = AdafactorConfig;
  optim::describe_first(
      f, "adafactor",
      "Adafactor, which keeps only row and column statistics of a matrix's gradient.");
  f.add("eps1", &T::eps1, "The smallest divisor; null for the type's epsilon.").at_least(0);
  f.add("eps2", &T::eps2, "The smallest size that a parameter is taken to have.").at_least(0);
  f.add("beta2_decay", &T::beta2_decay, "The power of the step that weighs a new square.")
      .at_most(0);
  optim::describe_rest(f);
}

}  // namespace nt
