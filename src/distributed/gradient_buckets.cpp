#include "distributed/gradient_buckets.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/function.h>

#include <algorithm>

namespace nt {
namespace {

class AfterGradient final : public torch::autograd::FunctionPostHook {
 public:
  explicit AfterGradient(std::function<void()> action) : action_(std::move(action)) {}

  torch::autograd::variable_list operator()(const torch::autograd::variable_list& outputs,
                                            const torch::autograd::variable_list&) override {
    action_();
    return outputs;
  }

 private:
  std::function<void()> action_;
};

// A weighted sum of float16 gradients could overflow.
at::TensorOptions bucket_options(const at::Tensor& parameter) {
  const c10::ScalarType type = parameter.scalar_type();
  return at::device(parameter.device()).dtype(type == at::kHalf ? at::kFloat : type);
}

bool can_hold_notes(const at::TensorOptions& options) {
  return options.device().is_cpu() &&
         (options.dtype() == at::kFloat || options.dtype() == at::kDouble);
}

void take_mean(const at::Tensor& parameter, const at::Tensor& sum, double weight) {
  at::Tensor& gradient = parameter.mutable_grad();
  if (gradient.defined() && gradient.is_sparse()) {
    gradient = sum.div(weight).to(parameter.scalar_type()).to_sparse(gradient.sparse_dim());
    return;
  }
  if (!gradient.defined()) gradient = at::empty_like(parameter);
  at::mul_out(gradient, sum, at::scalar_to_tensor(1 / weight));
}

}  // namespace

GradientBuckets::GradientBuckets(std::shared_ptr<Collectives> peers,
                                 const std::vector<at::Tensor>& parameters, size_t bucket_bytes)
    : peers_(std::move(peers)) {
  // Backward reaches the last parameters first.
  for (size_t i = parameters.size(); i-- > 0;) place(parameters[i], bucket_bytes);
  if (buckets_.empty() || !can_hold_notes(buckets_.back().options)) {
    buckets_.push_back({.options = at::dtype(at::kDouble)});
  }
  for (Bucket& bucket : buckets_) allocate(bucket, 0);
  for (size_t i = 0; i < slots_.size(); ++i) {
    const auto node = torch::autograd::impl::grad_accumulator(slots_[i].parameter);
    const auto key =
        node->add_post_hook(std::make_unique<AfterGradient>([this, i] { on_gradient(i); }));
    slots_[i].unhook = [node, key] { node->del_post_hook(key); };
  }
}

GradientBuckets::~GradientBuckets() {
  for (const Slot& slot : slots_) slot.unhook();
}

void GradientBuckets::place(const at::Tensor& parameter, size_t bucket_bytes) {
  const at::TensorOptions options = bucket_options(parameter);
  const auto has_room = [&](const Bucket& bucket) {
    return bucket.options.device() == options.device() &&
           bucket.options.dtype() == options.dtype() &&
           bucket.size * options.dtype().itemsize() < bucket_bytes;
  };
  const size_t index = std::ranges::find_if(buckets_, has_room) - buckets_.begin();
  if (index == buckets_.size()) buckets_.push_back({.options = options});
  Bucket& bucket = buckets_[index];
  bucket.slots.push_back(slots_.size());
  slots_.push_back({.parameter = parameter, .bucket = index, .offset = bucket.size});
  bucket.size += parameter.numel();
}

void GradientBuckets::allocate(Bucket& bucket, int64_t extra) {
  if (bucket.flat.defined() && bucket.flat.numel() == bucket.size + extra) return;
  bucket.flat = at::empty({bucket.size + extra}, bucket.options);
  for (const size_t i : bucket.slots) {
    const at::Tensor& parameter = slots_[i].parameter;
    slots_[i].view =
        bucket.flat.narrow(0, slots_[i].offset, parameter.numel()).view(parameter.sizes());
  }
}

void GradientBuckets::send_early(double scale) {
  early_scale_ = scale;
  for (Slot& slot : slots_) slot.arrived = false;
}

// Buckets go in one order on every rank, whatever the order in which they fill.
void GradientBuckets::on_gradient(size_t slot) {
  const std::scoped_lock lock(mutex_);
  changed_ = true;
  if (!early_scale_) return;
  // Reentrant checkpointing adds to a shared parameter's gradient more than once.
  sent_too_early_ |= slots_[slot].bucket < sent_;
  slots_[slot].arrived = true;
  const auto arrived = [&](size_t i) { return slots_[i].arrived; };
  while (
      sent_ + 1 < buckets_.size() &&
      std::ranges::all_of(buckets_[sent_].slots.rbegin(), buckets_[sent_].slots.rend(), arrived)) {
    send(buckets_[sent_++], *early_scale_);
  }
}

void GradientBuckets::send(Bucket& bucket, double scale) {
  const c10::NoGradGuard no_grad;
  for (const size_t i : bucket.slots) {
    const at::Tensor& gradient = slots_[i].parameter.grad();
    const at::Tensor& view = slots_[i].view;
    if (!gradient.defined()) {
      view.zero_();
      continue;
    }
    view.copy_(gradient.is_sparse() ? gradient.to_dense() : gradient);
    if (scale != 1) view.mul_(scale);
  }
  bucket.pending = peers_->start_sum(bucket.flat);
}

std::vector<double> GradientBuckets::sum_all(double scale, std::vector<double> notes) {
  Bucket& last = buckets_.back();
  const auto count = std::ssize(notes);
  allocate(last, count);
  const at::Tensor sent = last.flat.narrow(0, last.size, count);
  const at::Tensor held = at::from_blob(notes.data(), {count}, at::kDouble);
  sent.copy_(held);
  for (size_t i = std::exchange(sent_, 0); i < buckets_.size(); ++i) send(buckets_[i], scale);
  for (Bucket& bucket : buckets_) std::exchange(bucket.pending, {})();
  held.copy_(sent);
  return notes;
}

void GradientBuckets::combine(Contribution& contribution) {
  const c10::NoGradGuard no_grad;
  early_scale_.reset();
  changed_ = false;
  // Whether each gradient exists, then the caller's notes, the weight, and whether to send again.
  std::vector<double> own;
  own.reserve(slots_.size() + contribution.notes.size() + 2);
  for (const Slot& slot : slots_) own.push_back(slot.parameter.grad().defined() ? 1 : 0);
  own.insert(own.end(), contribution.notes.begin(), contribution.notes.end());
  own.push_back(contribution.weight);
  own.push_back(std::exchange(sent_too_early_, false) ? 1 : 0);

  std::vector<double> sums = sum_all(contribution.scale, own);
  if (sums.back() > 0) sums = sum_all(contribution.scale, own);
  contribution.weight = sums[sums.size() - 2];
  contribution.notes.assign(sums.begin() + std::ssize(slots_), sums.end() - 2);
  if (contribution.weight == 0) return;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (sums[i] > 0) take_mean(slots_[i].parameter, slots_[i].view, contribution.weight);
  }
}

}  // namespace nt
