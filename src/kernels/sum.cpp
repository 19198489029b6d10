// The sum of a matrix's rows, which is the gradient of every bias. Torch walks down the columns.

#include <ATen/ops/sum_cpu_dispatch.h>

#include "kernels/guards.hpp"
#include "kernels/matrix.hpp"
#include "kernels/operators.hpp"

namespace nt::kernels {
namespace {

// Summing groups, then groups of their sums, keeps rounding errors from piling up.
constexpr int64_t kRowsInGroup = 32;

void sum_rows(const Matrix& values, float* out) {
  if (values.rows <= kRowsInGroup) {
    add_rows(values, out);
    return;
  }
  const at::Tensor storage = allocate({at::divup(values.rows, kRowsInGroup), values.columns});
  const Matrix sums = matrix_of(storage);
  for_each_index(sums.rows, kRowsInGroup * values.columns, [&](int64_t group) {
    const int64_t first = group * kRowsInGroup;
    const Matrix rows = values.row_range(first, std::min(kRowsInGroup, values.rows - first));
    add_rows(rows, sums.row(group));
  });
  sum_rows(sums, out);
}

// Short rows do not fill a vector, and very long ones need threads across the columns.
bool suits_sum(const at::Tensor& input, at::OptionalIntArrayRef dim) {
  return enabled() && input.dim() == 2 && dim && dim->equals({0}) && input.size(0) > 1 &&
         input.size(1) >= 16 && input.size(1) <= 1 << 13 && is_dense(input);
}

at::Tensor routed_sum(const at::Tensor& input, at::OptionalIntArrayRef dim, bool keepdim,
                      std::optional<at::ScalarType> type) {
  if (type || !suits_sum(input, dim)) return at::cpu::sum(input, dim, keepdim, type);
  at::Tensor result = keepdim ? allocate({1, input.size(1)}) : allocate({input.size(1)});
  sum_rows(matrix_of(input), result.mutable_data_ptr<float>());
  return result;
}

}  // namespace

void replace_sum(torch::Library& aten) { aten.impl("sum.dim_IntList", TORCH_FN(routed_sum)); }

}  // namespace nt::kernels
