// Batch norm in training, in the default layout. Torch takes its statistics without vectors, and
// reads the whole batch for each pass; this finishes each channel while it is in the cache.

#include <ATen/ops/native_batch_norm_cpu_dispatch.h>

#include <cmath>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

using OptionalTensor = std::optional<at::Tensor>;

// Where the values of one channel are, in a contiguous batch.
class Channel {
 public:
  Channel(const at::Tensor& batch, int64_t index)
      : end_(batch.numel()),
        sample_(end_ / batch.size(0)),
        plane_(sample_ / batch.size(1)),
        first_(index * plane_) {}

  int64_t size() const { return end_ / sample_ * plane_; }

  // Short runs are summed in float, and their sums in double.
  template <class Term>
  double sum(const Term& term) const {
    constexpr int64_t kRun = 1024;
    return vectorized([term, *this] {
      double total = 0;
      for (int64_t start = first_; start < end_; start += sample_) {
        for (int64_t run = start; run < start + plane_; run += kRun) {
          const int64_t end = std::min(run + kRun, start + plane_);
          float part = 0;
#pragma omp simd reduction(+ : part)
          for (int64_t i = run; i < end; ++i) part += term(i);
          total += part;
        }
      }
      return total;
    });
  }

  template <class Formula>
  void fill(float* out, const Formula& formula) const {
    vectorized([out, formula, *this] {
      for (int64_t start = first_; start < end_; start += sample_) {
#pragma omp simd
        for (int64_t i = start; i < start + plane_; ++i) out[i] = formula(i);
      }
    });
  }

 private:
  int64_t end_;
  int64_t sample_;
  int64_t plane_;
  int64_t first_;
};

bool suits_batch_norm(const at::Tensor& batch) {
  return enabled() && batch.dim() >= 3 && is_dense(batch) &&
         batch.suggest_memory_format() == at::MemoryFormat::Contiguous &&
         batch.size(1) >= std::max(at::get_num_threads(), 2) &&
         batch.numel() >= 16 * batch.size(0) * batch.size(1);
}

bool is_per_channel(const OptionalTensor& values, const at::Tensor& batch) {
  return values && is_dense(*values) && values->sizes().equals({batch.size(1)});
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> routed_batch_norm(
    const at::Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias,
    const OptionalTensor& running_mean, const OptionalTensor& running_variance, bool training,
    double momentum, double eps) {
  if (!training || !(eps > 0) || !suits_batch_norm(input) || !is_per_channel(weight, input) ||
      !is_per_channel(bias, input) || !is_per_channel(running_mean, input) ||
      !is_per_channel(running_variance, input)) {
    return at::cpu::native_batch_norm(input, weight, bias, running_mean, running_variance, training,
                                      momentum, eps);
  }
  const int64_t channels = input.size(1);
  const at::Tensor output = allocate(input.sizes());
  const at::Tensor means = allocate({channels});
  const at::Tensor inverse_deviations = allocate({channels});
  const auto* x = input.const_data_ptr<float>();
  auto* const mean_so_far = running_mean->mutable_data_ptr<float>();
  auto* const variance_so_far = running_variance->mutable_data_ptr<float>();
  for_each_index(channels, input.numel() / channels, [&](int64_t c) {
    const Channel channel(input, c);
    const float mean = channel.sum([=](int64_t i) { return x[i]; }) / channel.size();
    const double squares = channel.sum([=](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
    const float inverse_deviation = 1 / std::sqrt(squares / channel.size() + eps);
    const float scale = inverse_deviation * weight->const_data_ptr<float>()[c];
    const float shift = bias->const_data_ptr<float>()[c];
    channel.fill(output.mutable_data_ptr<float>(),
                 [=](int64_t i) { return (x[i] - mean) * scale + shift; });
    means.mutable_data_ptr<float>()[c] = mean;
    inverse_deviations.mutable_data_ptr<float>()[c] = inverse_deviation;
    mean_so_far[c] = momentum * mean + (1 - momentum) * mean_so_far[c];
    variance_so_far[c] =
        momentum * squares / (channel.size() - 1) + (1 - momentum) * variance_so_far[c];
  });
  return {output, means, inverse_deviations};
}

}  // namespace

void replace_batch_norm(torch::Library& aten) {
  aten.impl("native_batch_norm", TORCH_FN(routed_batch_norm));
}

}  // namespace nt::kernels
