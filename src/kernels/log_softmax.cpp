// Torch's log-softmax wakes every thread however little there is to do.

#include <ATen/ops/_log_softmax_backward_data_cpu_dispatch.h>
#include <ATen/ops/_log_softmax_cpu_dispatch.h>

#include "kernels/operators.hpp"
#include "nshtrainer/core/fast_paths.hpp"

namespace nt::kernels {
namespace {

bool is_small_softmax(const at::Tensor& values) {
  return values.numel() < 1 << 12 && fast_paths_on();
}

at::Tensor routed_log_softmax(const at::Tensor& input, int64_t dim, bool half_to_float) {
  const SingleThreadScope scope(is_small_softmax(input));
  return at::cpu::_log_softmax(input, dim, half_to_float);
}

at::Tensor routed_log_softmax_backward(const at::Tensor& gradient, const at::Tensor& output,
                                       int64_t dim, at::ScalarType type) {
  const SingleThreadScope scope(is_small_softmax(output));
  return at::cpu::_log_softmax_backward_data(gradient, output, dim, type);
}

}  // namespace

void replace_log_softmax(torch::Library& aten) {
  aten.impl("_log_softmax", TORCH_FN(routed_log_softmax));
  aten.impl("_log_softmax_backward_data", TORCH_FN(routed_log_softmax_backward));
}

}  // namespace nt::kernels
