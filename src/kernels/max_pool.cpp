// In the default layout torch branches on every comparison, and mispredicts many of them.

#include <ATen/ops/max_pool2d_with_indices_backward_cpu_dispatch.h>
#include <ATen/ops/max_pool2d_with_indices_cpu_dispatch.h>

#include <array>
#include <cmath>
#include <vector>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

// How windows of 2 or 3 slide along one side of an image.
struct Slide {
  int64_t length = 0;
  int64_t window = 0;
  int64_t stride = 0;
  int64_t padding = 0;

  bool is_usual() const {
    return (window == 2 || window == 3) && stride > 0 && stride <= length &&
           (padding == 0 || padding == 1) && length >= window && length < 1 << 15;
  }
  int64_t stops() const { return (length + 2 * padding - window) / stride + 1; }
  // Padding repeats the nearest pixel, which changes neither a maximum nor where it is found.
  int64_t pixel(int64_t stop, int64_t offset) const {
    return std::clamp<int64_t>(stop * stride - padding + offset, 0, length - 1);
  }
};

struct Pooling {
  Slide down;
  Slide across;
  int64_t planes = 0;

  int64_t inputs() const { return down.length * across.length; }
  int64_t outputs() const { return down.stops() * across.stops(); }
};

std::optional<Pooling> usual_pooling(const at::Tensor& input, at::IntArrayRef window,
                                     at::IntArrayRef stride, at::IntArrayRef padding,
                                     at::IntArrayRef dilation, bool ceil_mode) {
  if (stride.empty()) stride = window;
  const auto is_pair = [](at::IntArrayRef list) { return list.size() == 1 || list.size() == 2; };
  if (!enabled() || input.dim() != 4 || !is_plain(input) || ceil_mode ||
      !std::ranges::all_of(std::array{window, stride, padding, dilation}, is_pair) ||
      dilation.front() != 1 || dilation.back() != 1 || window.front() != window.back()) {
    return std::nullopt;
  }
  const Pooling pooling{{input.size(2), window.front(), stride.front(), padding.front()},
                        {input.size(3), window.back(), stride.back(), padding.back()},
                        input.size(0) * input.size(1)};
  if (!pooling.down.is_usual() || !pooling.across.is_usual()) return std::nullopt;
  return pooling;
}

// For each place in the window, the pixel that each output sees there.
std::vector<int32_t> window_pixels(const Pooling& pooling) {
  const auto& [down, across, planes] = pooling;
  std::vector<int32_t> pixels;
  pixels.reserve(down.window * across.window * pooling.outputs());
  for (int64_t place = 0; place < down.window * across.window; ++place) {
    for (int64_t y = 0; y < down.stops(); ++y) {
      const int64_t row = down.pixel(y, place / across.window) * across.length;
      for (int64_t x = 0, stops = across.stops(); x < stops; ++x) {
        pixels.push_back(row + across.pixel(x, place % across.window));
      }
    }
  }
  return pixels;
}

// Like torch, this takes the first of equal values and the last NaN.
template <int64_t Places>
void pool_plane(const float* plane, const int32_t* pixels, int64_t outputs, float* maxima,
                int64_t* indices) {
#pragma omp simd
  for (int64_t i = 0; i < outputs; ++i) {
    int32_t index = pixels[i];
    float maximum = plane[index];
#pragma GCC unroll 8
    for (int64_t place = 1; place < Places; ++place) {
      const int32_t pixel = pixels[place * outputs + i];
      const float value = plane[pixel];
      const bool wins = value > maximum || std::isnan(value);
      maximum = wins ? value : maximum;
      index = wins ? pixel : index;
    }
    maxima[i] = maximum;
    indices[i] = index;
  }
}

std::tuple<at::Tensor, at::Tensor> routed_max_pool(const at::Tensor& input, at::IntArrayRef window,
                                                   at::IntArrayRef stride, at::IntArrayRef padding,
                                                   at::IntArrayRef dilation, bool ceil_mode) {
  // The table of pixels takes as long as a few planes.
  const auto pooling = usual_pooling(input, window, stride, padding, dilation, ceil_mode);
  if (!pooling || !input.is_contiguous() ||
      input.suggest_memory_format() != at::MemoryFormat::Contiguous ||
      pooling->planes < 8 * int64_t{at::get_num_threads()}) {
    return at::cpu::max_pool2d_with_indices(input, window, stride, padding, dilation, ceil_mode);
  }
  const at::Tensor maxima =
      allocate({input.size(0), input.size(1), pooling->down.stops(), pooling->across.stops()});
  const at::Tensor indices = allocate(maxima.sizes(), at::kLong);
  const std::vector<int32_t> pixels = window_pixels(*pooling);
  const int64_t inputs = pooling->inputs();
  const int64_t outputs = pooling->outputs();
  const auto* from = input.const_data_ptr<float>();
  auto* to = maxima.mutable_data_ptr<float>();
  auto* found = indices.mutable_data_ptr<int64_t>();
  for_each_index(pooling->planes, inputs, [&](int64_t i) {
    vectorized([&] {
      if (window.front() == 2) {
        pool_plane<4>(from + i * inputs, pixels.data(), outputs, to + i * outputs,
                      found + i * outputs);
      } else {
        pool_plane<9>(from + i * inputs, pixels.data(), outputs, to + i * outputs,
                      found + i * outputs);
      }
    });
  });
  return {maxima, indices};
}

// A slab is a plane, or with channels last a whole image. Zeroing each just before it is used saves
// a pass over memory.
void unpool_slab(const float* gradient, const int64_t* indices, int64_t outputs, int64_t inputs,
                 int64_t channels, float* slab) {
  std::fill_n(slab, inputs * channels, 0.0F);
  for (int64_t i = 0, channel = 0; i < outputs * channels; ++i) {
    if (indices[i] >= 0 && indices[i] < inputs)
      slab[indices[i] * channels + channel] += gradient[i];
    if (++channel == channels) channel = 0;
  }
}

at::Tensor routed_max_pool_backward(const at::Tensor& gradient, const at::Tensor& input,
                                    at::IntArrayRef window, at::IntArrayRef stride,
                                    at::IntArrayRef padding, at::IntArrayRef dilation,
                                    bool ceil_mode, const at::Tensor& indices) {
  const auto pooling = usual_pooling(input, window, stride, padding, dilation, ceil_mode);
  const at::MemoryFormat layout = input.suggest_memory_format();
  if (!pooling || !is_plain(gradient) || !indices.is_contiguous(layout) ||
      indices.scalar_type() != at::kLong || indices.sizes() != gradient.sizes() ||
      !gradient.sizes().equals(
          {input.size(0), input.size(1), pooling->down.stops(), pooling->across.stops()})) {
    return at::cpu::max_pool2d_with_indices_backward(gradient, input, window, stride, padding,
                                                     dilation, ceil_mode, indices);
  }
  at::Tensor result = allocate(input.sizes(), at::kFloat, layout);
  const at::Tensor ordered = gradient.contiguous(layout);
  const int64_t channels = layout == at::MemoryFormat::Contiguous ? 1 : input.size(1);
  const int64_t inputs = pooling->inputs();
  const int64_t outputs = pooling->outputs();
  const auto* from = ordered.const_data_ptr<float>();
  const auto* found = indices.const_data_ptr<int64_t>();
  auto* to = result.mutable_data_ptr<float>();
  for_each_index(pooling->planes / channels, inputs * channels, [=](int64_t slab) {
    const int64_t plane = slab * channels;
    unpool_slab(from + plane * outputs, found + plane * outputs, outputs, inputs, channels,
                to + plane * inputs);
  });
  return result;
}

}  // namespace

void replace_max_pool(torch::Library& aten) {
  aten.impl("max_pool2d_with_indices", TORCH_FN(routed_max_pool));
  aten.impl("max_pool2d_with_indices_backward", TORCH_FN(routed_max_pool_backward));
}

}  // namespace nt::kernels
