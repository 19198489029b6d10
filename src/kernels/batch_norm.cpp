// Batch norm in training. Torch takes its statistics without vectors in the default layout, and
// with channels last sums them in float alone, which loses three digits on a large batch.

#include <ATen/ops/native_batch_norm_cpu_dispatch.h>

#include <cmath>

#include "kernels/guards.hpp"
#include "kernels/matrix.hpp"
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

// Turns each channel's statistics into its formula, and records them.
struct Normalization {
  int64_t count;
  double momentum;
  double eps;
  const float* weight;
  const float* bias;
  float* running_mean;
  float* running_variance;
  float* means;
  float* inverse_deviations;

  void record(int64_t c, double mean, double squares) const {
    means[c] = mean;
    inverse_deviations[c] = 1 / std::sqrt(squares / count + eps);
    running_mean[c] = momentum * mean + (1 - momentum) * running_mean[c];
    running_variance[c] = momentum * squares / (count - 1) + (1 - momentum) * running_variance[c];
  }
  float scale(int64_t c) const { return inverse_deviations[c] * weight[c]; }
};

// Each channel is finished while it is in the cache.
void normalize_planes(const at::Tensor& input, const Normalization& norm, float* out) {
  const auto* x = input.const_data_ptr<float>();
  for_each_index(input.size(1), norm.count, [&](int64_t c) {
    const Channel channel(input, c);
    const float mean = channel.sum([=](int64_t i) { return x[i]; }) / norm.count;
    norm.record(c, mean, channel.sum([=](int64_t i) { return (x[i] - mean) * (x[i] - mean); }));
    const float scale = norm.scale(c);
    const float shift = norm.bias[c];
    channel.fill(out, [=](int64_t i) { return (x[i] - mean) * scale + shift; });
  });
}

// Each column's mean, and its sum of squared distances from that.
void column_moments(const Matrix& values, float* means, float* squares) {
  add_rows(values, means);
  std::fill_n(squares, values.columns, 0.0F);
  for (int64_t c = 0; c < values.columns; ++c) means[c] /= values.rows;
  vectorized([=] {
    for (int64_t i = 0; i < values.rows; ++i) {
#pragma omp simd
      for (int64_t c = 0; c < values.columns; ++c) {
        squares[c] += (values.row(i)[c] - means[c]) * (values.row(i)[c] - means[c]);
      }
    }
  });
}

// Small groups of pixels are measured in float, and their moments combined in double.
void normalize_pixels(const at::Tensor& input, const Normalization& norm, float* out) {
  constexpr int64_t kGroup = 64;
  const int64_t channels = input.size(1);
  const int64_t groups = at::divup(norm.count, kGroup);
  const Matrix pixels{matrix_of(input).data, norm.count, channels, channels};
  const auto group = [&](int64_t g) {
    return pixels.row_range(g * kGroup, std::min(kGroup, norm.count - g * kGroup));
  };
  const at::Tensor moments = allocate({2, groups, channels});
  const Matrix means = matrix_of(moments, 0);
  const Matrix squares = matrix_of(moments, 1);
  for_each_index(groups, kGroup * channels,
                 [&](int64_t g) { column_moments(group(g), means.row(g), squares.row(g)); });
  for_each_index(channels, groups, [&](int64_t c) {
    double mean = 0;
    for (int64_t g = 0; g < groups; ++g) mean += double{means.row(g)[c]} * group(g).rows;
    mean /= norm.count;
    double total = 0;
    for (int64_t g = 0; g < groups; ++g) {
      total += squares.row(g)[c] + std::pow(means.row(g)[c] - mean, 2) * group(g).rows;
    }
    norm.record(c, mean, total);
  });
  for_each_index(groups, kGroup * channels, [&](int64_t g) {
    vectorized([norm, from = group(g), to = out + g * kGroup * channels] {
      for (int64_t i = 0; i < from.rows; ++i) {
#pragma omp simd
        for (int64_t c = 0; c < from.columns; ++c) {
          to[i * from.columns + c] =
              (from.row(i)[c] - norm.means[c]) * norm.scale(c) + norm.bias[c];
        }
      }
    });
  });
}

bool suits_batch_norm(const at::Tensor& batch) {
  return enabled() && batch.dim() >= 3 && is_plain(batch) &&
         batch.is_contiguous(batch.suggest_memory_format()) &&
         batch.size(1) >= std::max(at::get_num_threads(), 8) &&
         batch.numel() >= 16 * batch.size(0) * batch.size(1);
}

bool is_per_channel(const OptionalTensor& values, const at::Tensor& batch) {
  return values && is_dense(*values) && values->sizes().equals({batch.size(1)});
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> routed_batch_norm(
    const at::Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias,
    const OptionalTensor& running_mean, const OptionalTensor& running_variance, bool training,
    double momentum, double eps) {
  if (!training || eps <= 0 || !suits_batch_norm(input) || !is_per_channel(weight, input) ||
      !is_per_channel(bias, input) || !is_per_channel(running_mean, input) ||
      !is_per_channel(running_variance, input)) {
    return at::cpu::native_batch_norm(input, weight, bias, running_mean, running_variance, training,
                                      momentum, eps);
  }
  const at::Tensor output = allocate(input.sizes(), at::kFloat, input.suggest_memory_format());
  const at::Tensor means = allocate({input.size(1)});
  const at::Tensor inverse_deviations = allocate({input.size(1)});
  const Normalization norm{.count = input.numel() / input.size(1),
                           .momentum = momentum,
                           .eps = eps,
                           .weight = weight->const_data_ptr<float>(),
                           .bias = bias->const_data_ptr<float>(),
                           .running_mean = running_mean->mutable_data_ptr<float>(),
                           .running_variance = running_variance->mutable_data_ptr<float>(),
                           .means = means.mutable_data_ptr<float>(),
                           .inverse_deviations = inverse_deviations.mutable_data_ptr<float>()};
  const auto normalize = input.is_contiguous() ? normalize_planes : normalize_pixels;
  normalize(input, norm, output.mutable_data_ptr<float>());
  return {output, means, inverse_deviations};
}

}  // namespace

void replace_batch_norm(torch::Library& aten) {
  aten.impl("native_batch_norm", TORCH_FN(routed_batch_norm));
}

}  // namespace nt::kernels
