// The gradients of a network's first convolution, which has few input channels and whose input
// needs no gradient. Torch reorders the large incoming gradient and reads it twice; this reads it
// once.

#include <ATen/ops/convolution_backward_compositeexplicitautograd_dispatch.h>

#include <vector>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/product.hpp"

namespace nt::kernels {
namespace {

constexpr int64_t kMostImageChannels = 4;
constexpr int64_t kPixelsAtOnce = 1024;

struct Convolution {
  const at::Tensor& gradient;
  const at::Tensor& input;
  const at::Tensor& weight;
  at::IntArrayRef stride;
  at::IntArrayRef padding;

  // The weights of one filter.
  int64_t taps() const { return weight.numel() / weight.size(0); }

  bool fits_along(int64_t side) const {
    const int64_t room = input.size(2 + side) + 2 * padding[side] - weight.size(2 + side);
    return stride[side] > 0 && padding[side] >= 0 && room >= 0 &&
           gradient.size(2 + side) == room / stride[side] + 1;
  }

  bool is_usual() const {
    const auto is_operand = [](const at::Tensor& t) { return t.dim() == 4 && is_plain(t); };
    return products_enabled() && is_operand(gradient) && is_operand(input) && is_operand(weight) &&
           input.size(1) <= kMostImageChannels && input.size(1) == weight.size(1) &&
           input.size(0) >= 2 * int64_t{at::get_num_threads()} &&
           gradient.size(0) == input.size(0) && gradient.size(1) == weight.size(0) &&
           weight.size(0) >= 16 && taps() <= 64 && stride.size() == 2 && padding.size() == 2 &&
           fits_along(0) && fits_along(1) &&
           gradient.stride(2) == gradient.size(3) * gradient.stride(3);
  }

  at::MemoryFormat layout() const {
    const at::MemoryFormat of_input = input.suggest_memory_format();
    return of_input == at::MemoryFormat::Contiguous ? weight.suggest_memory_format() : of_input;
  }
};

// Writes what one tap sees of a channel as the filter crosses one row of the output.
void trace_row(const Convolution& convolution, const Matrix& channel, int64_t y, int64_t first_x,
               int64_t width, float* seen) {
  std::fill_n(seen, width, 0.0F);
  if (y < 0 || y >= channel.rows) return;
  const int64_t step = convolution.stride[1];
  const int64_t begin = at::divup(std::max<int64_t>(-first_x, 0), step);
  const int64_t end = std::min(width, at::divup(channel.columns - first_x, step));
  for (int64_t i = begin; i < end; ++i) {
    seen[i] = channel.row(y)[(first_x + i * step) * channel.column_stride];
  }
}

// Fills a row of `patches` for each tap, over some rows of one image's output.
void trace_taps(const Convolution& convolution, int64_t image, int64_t top, const Matrix& patches) {
  const auto& [gradient, input, weight, stride, padding] = convolution;
  const int64_t width = gradient.size(3);
  for (int64_t tap = 0; tap < convolution.taps(); ++tap) {
    const int64_t across = tap % weight.size(3);
    const int64_t down = tap / weight.size(3) % weight.size(2);
    const Matrix channel = matrix_of(input, {image, tap / weight.size(3) / weight.size(2)});
    for (int64_t row = 0; row * width < patches.columns; ++row) {
      trace_row(convolution, channel, (top + row) * stride[0] - padding[0] + down,
                across - padding[1], width, patches.row(tap) + row * width);
    }
  }
}

// Each tap's gradient for every filter, from one image. A last tap that sees ones is the bias.
void tap_gradients(const Convolution& convolution, int64_t image, const Matrix& sums) {
  const at::Tensor& gradient = convolution.gradient;
  const int64_t width = gradient.size(3);
  const int64_t rows_at_once = at::divup(kPixelsAtOnce, width);
  const int64_t stride = at::divup(rows_at_once * width, 16) * 16;
  thread_local std::vector<float> buffer;
  buffer.resize(sums.rows * stride);
  for (int64_t top = 0; top < gradient.size(2); top += rows_at_once) {
    const int64_t pixels = std::min(rows_at_once, gradient.size(2) - top) * width;
    const Matrix patches{buffer.data(), sums.rows, pixels, stride};
    trace_taps(convolution, image, top, patches);
    std::fill_n(patches.row(sums.rows - 1), pixels, 1.0F);
    const Matrix incoming{matrix_of(gradient, {image, 0}).row(top), pixels, sums.columns,
                          gradient.stride(3), gradient.stride(1)};
    multiply({patches, incoming, 1, sums, top == 0 ? 0.0F : 1.0F}, sums);
  }
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> routed_convolution_backward(
    const at::Tensor& gradient, const at::Tensor& input, const at::Tensor& weight,
    at::OptionalIntArrayRef bias_sizes, at::IntArrayRef stride, at::IntArrayRef padding,
    at::IntArrayRef dilation, bool transposed, at::IntArrayRef output_padding, int64_t groups,
    std::array<bool, 3> wanted) {
  const Convolution convolution{gradient, input, weight, stride, padding};
  if (wanted[0] || !wanted[1] || transposed || groups != 1 || !dilation.equals({1, 1}) ||
      !convolution.is_usual()) {
    return at::compositeexplicitautograd::convolution_backward(
        gradient, input, weight, bias_sizes, stride, padding, dilation, transposed, output_padding,
        groups, wanted);
  }
  const int64_t taps = convolution.taps();
  const at::Tensor by_image = allocate({input.size(0), taps + 1, weight.size(0)});
  for_each_index(input.size(0), gradient.numel() / input.size(0), [&](int64_t image) {
    tap_gradients(convolution, image, matrix_of(by_image, image));
  });
  const at::Tensor sums = by_image.sum(0);
  return {at::Tensor(),
          sums.slice(0, 0, taps).t().reshape(weight.sizes()).clone(convolution.layout()),
          wanted[2] ? sums[taps].clone() : at::Tensor()};
}

}  // namespace

void replace_convolution(torch::Library& aten) {
  aten.impl("convolution_backward", TORCH_FN(routed_convolution_backward));
}

}  // namespace nt::kernels
