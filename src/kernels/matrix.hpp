#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace nt::kernels {

/// A view of floats in two dimensions. A stride of 0 repeats them.
struct Matrix {
  float* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  float* row(int64_t index) const { return data + index * row_stride; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix row_range(int64_t first, int64_t count) const {
    return {row(first), count, columns, row_stride, column_stride};
  }
  Matrix column_range(int64_t first, int64_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
};

/// The last two dimensions of a float32 tensor, at an index into those before them. Dimensions that
/// the tensor lacks or has once are repeated, as in broadcasting.
Matrix matrix_of(const at::Tensor& tensor, at::IntArrayRef index = {});

/// Sets `to`, whose rows must be contiguous, to `from` times `factor`. They may not overlap.
void copy_scaled(const Matrix& from, float factor, const Matrix& to);

/// Sets `sums` to the sum of the rows, which must be contiguous.
void add_rows(const Matrix& values, float* sums);

}  // namespace nt::kernels
