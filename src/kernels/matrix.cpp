#include "kernels/matrix.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

using Four [[gnu::vector_size(16)]] = float;
using Eight [[gnu::vector_size(32)]] = float;

// Transposes 8 rows of 4, as two squares side by side in the halves of each register.
void transpose_strip(const float* from, int64_t from_stride, float factor, float* to,
                     int64_t to_stride) {
  std::array<Eight, 4> in;
#pragma GCC unroll 4
  for (int64_t i = 0; i < 4; ++i) {
    Four left;
    Four right;
    std::memcpy(&left, from + i * from_stride, sizeof left);
    std::memcpy(&right, from + (i + 4) * from_stride, sizeof right);
    in[i] = __builtin_shufflevector(left, right, 0, 1, 2, 3, 4, 5, 6, 7) * factor;
  }
  const Eight a = __builtin_shufflevector(in[0], in[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Eight b = __builtin_shufflevector(in[2], in[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Eight c = __builtin_shufflevector(in[0], in[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Eight d = __builtin_shufflevector(in[2], in[3], 2, 10, 3, 11, 6, 14, 7, 15);
  const auto store = [&](int64_t i, const Eight& row) {
    std::memcpy(to + i * to_stride, &row, sizeof row);
  };
  store(0, __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13));
  store(1, __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15));
  store(2, __builtin_shufflevector(c, d, 0, 1, 8, 9, 4, 5, 12, 13));
  store(3, __builtin_shufflevector(c, d, 2, 3, 10, 11, 6, 7, 14, 15));
}

void copy_each(const Matrix from, float factor, const Matrix to) {
  for (int64_t i = 0; i < to.rows; ++i) {
    for (int64_t j = 0; j < to.columns; ++j) {
      to.row(i)[j] = from.row(i)[j * from.column_stride] * factor;
    }
  }
}

// Visits the starts of runs that cover `size`. The last overlaps its neighbour, to stay inside.
template <int64_t Run, class Visit>
void for_each_run(int64_t size, const Visit& visit) {
  for (int64_t start = 0; start < size - Run; start += Run) visit(start);
  visit(size - Run);
}

void copy_rows(const Matrix from, float factor, const Matrix to) {
  for (int64_t i = 0; i < to.rows; ++i) {
    for_each_run<8>(to.columns, [&](int64_t j) {
      // The processor does not foresee jumps from row to row.
      __builtin_prefetch(from.row(i + 8) + j);
      Eight run;
      std::memcpy(&run, from.row(i) + j, sizeof run);
      run *= factor;
      std::memcpy(to.row(i) + j, &run, sizeof run);
    });
  }
}

void copy_columns(const Matrix from, float factor, const Matrix to) {
  for_each_run<8>(to.columns, [&](int64_t j) {
    for_each_run<4>(to.rows, [&](int64_t i) {
      transpose_strip(from.data + j * from.column_stride + i, from.column_stride, factor,
                      to.row(i) + j, to.row_stride);
    });
  });
}

}  // namespace

Matrix matrix_of(const at::Tensor& tensor, at::IntArrayRef index) {
  const at::IntArrayRef sizes = tensor.sizes();
  const at::IntArrayRef strides = tensor.strides();
  const auto size = [&](size_t back) { return back > sizes.size() ? 1 : *(sizes.end() - back); };
  const auto stride = [&](size_t back) { return size(back) == 1 ? 0 : *(strides.end() - back); };
  // Asking for a mutable pointer would copy an input that is shared until written.
  auto* data = const_cast<float*>(tensor.const_data_ptr<float>());
  for (size_t i = 0; i < index.size(); ++i) data += index[i] * stride(index.size() - i + 2);
  return {data, size(2), size(1), stride(2), stride(1)};
}

void copy_scaled(const Matrix& from, float factor, const Matrix& to) {
  vectorized([&] {
    if (to.columns >= 8 && from.column_stride == 1) {
      copy_rows(from, factor, to);
    } else if (to.columns >= 8 && to.rows >= 4 && from.row_stride == 1) {
      copy_columns(from, factor, to);
    } else {
      copy_each(from, factor, to);
    }
  });
}

void add_rows(const Matrix& values, float* sums) {
  std::copy_n(values.data, values.columns, sums);
  vectorized([=] {
    for (int64_t i = 1; i < values.rows; ++i) {
#pragma omp simd
      for (int64_t j = 0; j < values.columns; ++j) sums[j] += values.row(i)[j];
    }
  });
}

}  // namespace nt::kernels
