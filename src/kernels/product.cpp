// LibTorch exports oneDNN's kernel for one block that fits in cache. This cuts products into
// blocks.
//
// Each thread compiles a kernel for every new set of sizes and strides, and keeps it for good. So
// that batches of changing length cannot make that store grow, blocks come in a few sizes only, and
// operands with odd strides pass through buffers.

#include "kernels/product.hpp"

#include <ATen/Context.h>
#include <ATen/native/CPUBlas.h>

#include <array>
#include <memory>

#include "kernels/guards.hpp"
#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

constexpr int64_t kCacheLine = 16;
constexpr int64_t kBlockRows = 96;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 256;
// One line more keeps a buffer's rows from competing for the same few places in the cache.
constexpr int64_t kBufferStride = 256 + kCacheLine;
constexpr int64_t kMultiplicationsPerThread = 1 << 18;

struct alignas(64) Buffers {
  std::array<float, kBlockRows * kBufferStride> left;
  std::array<float, kBlockDepth * kBlockColumns> right;
  std::array<float, kBlockRows * kBufferStride> out;
};

Buffers& thread_buffers() {
  thread_local const auto buffers = std::make_unique<Buffers>();
  return *buffers;
}

// As many columns as the kernel holds in registers.
int64_t panel_width() { return widest_vectors() == Vectors::avx512 ? 64 : 32; }

// Calls `visit(first, count)` for each piece of `size`, of which only the last may be smaller.
template <class Visit>
void for_each_piece(int64_t size, int64_t piece, const Visit& visit) {
  for (int64_t first = 0; first < size; first += piece) visit(first, std::min(piece, size - first));
}

// Whole cache lines and the rest go separately, so that there are few different kernels.
void run_kernel(const Matrix& left, const Matrix& right, const Matrix& sums, bool adds) {
  const auto lines = [](int64_t size) { return std::max(size - size % kCacheLine, kCacheLine); };
  for_each_piece(left.rows, lines(left.rows), [&](int64_t top, int64_t rows) {
    for_each_piece(left.columns, lines(left.columns), [&](int64_t start, int64_t depth) {
      at::native::cpublas::brgemm(rows, sums.columns, depth, left.row_stride, right.row_stride,
                                  sums.row_stride, adds || start > 0, left.row(top) + start,
                                  right.row(start), sums.row(top), /*is_vnni=*/false);
    });
  });
}

// The block itself if the kernel can use it where it is, or else room for it in the buffer.
Matrix place_for(const Matrix& block, float* buffer) {
  const bool regular = block.column_stride == 1 && block.row_stride >= block.columns &&
                       block.row_stride % kCacheLine == 0 && block.row_stride < 1 << 20;
  return regular ? block : Matrix{buffer, block.rows, block.columns, kBufferStride};
}

template <class Visit>
void for_each_panel(const Matrix& right, Buffers& buffers, const Visit& visit) {
  const int64_t width = panel_width();
  for_each_piece(right.columns, width, [&](int64_t first, int64_t count) {
    visit(first, Matrix{&buffers.right[first * right.rows], right.rows, count, width});
  });
}

// The product's right side must be in the buffer already.
void multiply_block(const Product& product, const Matrix& out, Buffers& buffers) {
  const Matrix left = place_for(product.left, buffers.left.data());
  if (left.data != product.left.data) copy_scaled(product.left, 1, left);
  const Matrix sums = place_for(out, buffers.out.data());
  const bool adds = product.beta != 0;
  if (adds && product.addend.data != sums.data) {
    copy_scaled(product.addend, product.beta, sums);
  }
  for_each_panel(product.right, buffers, [&](int64_t first, const Matrix& panel) {
    run_kernel(left, panel, sums.column_range(first, panel.columns), adds);
  });
  if (sums.data != out.data) copy_scaled(sums, 1, out);
}

Product rows_of(Product product, int64_t first, int64_t count) {
  product.left = product.left.row_range(first, count);
  product.addend = product.addend.row_range(first, count);
  return product;
}

Product columns_of(Product product, int64_t first, int64_t count) {
  product.right = product.right.column_range(first, count);
  if (product.beta != 0) product.addend = product.addend.column_range(first, count);
  return product;
}

// The addend belongs to the first slice alone.
Product depth_of(Product product, int64_t first, int64_t count) {
  product.left = product.left.column_range(first, count);
  product.right = product.right.row_range(first, count);
  if (first > 0) product.beta = 0;
  return product;
}

// Where the `index`th of `parts` nearly equal runs of whole cache lines begins.
int64_t boundary(int64_t size, int64_t parts, int64_t index) {
  return std::min(size, at::divup(size, kCacheLine) * index / parts * kCacheLine);
}

// Threads read least when their shares of the result are nearest to square.
int64_t best_row_parts(const Matrix& out, int64_t threads) {
  const auto edges = [&](int64_t parts) {
    return out.rows / parts + out.columns * parts / threads;
  };
  int64_t best = threads;
  for (int64_t parts = threads - 1; parts > 0; --parts) {
    if (threads % parts == 0 && edges(parts) < edges(best)) best = parts;
  }
  return best;
}

void share_result(const Product& product, const Matrix& out, int64_t threads) {
  const int64_t row_parts = best_row_parts(out, threads);
  const int64_t column_parts = threads / row_parts;
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t share = begin; share < end; ++share) {
      const int64_t top = boundary(out.rows, row_parts, share / column_parts);
      const int64_t rows = boundary(out.rows, row_parts, share / column_parts + 1) - top;
      const int64_t side = boundary(out.columns, column_parts, share % column_parts);
      const int64_t columns = boundary(out.columns, column_parts, share % column_parts + 1) - side;
      multiply(columns_of(rows_of(product, top, rows), side, columns),
               out.row_range(top, rows).column_range(side, columns));
    }
  });
}

// For a small result of long operands, such as the gradient of a layer's weights.
void share_depth(const Product& product, const Matrix& out, int64_t threads) {
  const at::Tensor partial = allocate({threads, out.rows, out.columns});
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t share = begin; share < end; ++share) {
      const int64_t start = boundary(product.left.columns, threads, share);
      const int64_t depth = boundary(product.left.columns, threads, share + 1) - start;
      multiply(depth_of(product, start, depth), matrix_of(partial, share));
    }
  });
  const Matrix first = matrix_of(partial);
  for_each_index(out.rows, threads * out.columns, [&](int64_t i) {
    add_rows({first.row(i), threads, out.columns, partial.stride(0)}, out.row(i));
  });
}

// MKL keeps its best kernels for Intel's processors.
bool blas_is_held_back() {
#ifdef __x86_64__
  return AT_MKL_ENABLED() && AT_MKLDNN_ENABLED() && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

bool products_enabled() {
  if (!enabled() || !blas_is_held_back()) return false;
  const at::Context& context = at::globalContext();
  return context.userEnabledMkldnn() &&
         context.float32Precision(at::Float32Backend::MKLDNN, at::Float32Op::MATMUL) !=
             at::Float32Precision::BF16;
}

void multiply(const Product& product, const Matrix& out) {
  Buffers& buffers = thread_buffers();
  for_each_piece(out.columns, kBlockColumns, [&](int64_t column, int64_t columns) {
    const Matrix strip = out.column_range(column, columns);
    const Product whole = columns_of(product, column, strip.columns);
    for_each_piece(whole.left.columns, kBlockDepth, [&](int64_t start, int64_t depth) {
      Product slice = depth_of(whole, start, depth);
      if (start > 0) slice = {slice.left, slice.right, slice.alpha, strip, 1};
      for_each_panel(slice.right, buffers, [&](int64_t first, const Matrix& panel) {
        copy_scaled(slice.right.column_range(first, panel.columns), whole.alpha, panel);
      });
      for_each_piece(strip.rows, kBlockRows, [&](int64_t first, int64_t count) {
        multiply_block(rows_of(slice, first, count), strip.row_range(first, count), buffers);
      });
    });
  });
}

void multiply_in_parallel(const Product& product, const Matrix& out) {
  const int64_t threads =
      std::min<int64_t>(out.rows * out.columns * product.left.columns / kMultiplicationsPerThread,
                        at::get_num_threads());
  if (threads <= 1) {
    multiply(product, out);
  } else if (product.left.columns / threads >= std::max({out.rows, out.columns, kCacheLine})) {
    share_depth(product, out, threads);
  } else {
    share_result(product, out, threads);
  }
}

}  // namespace nt::kernels
