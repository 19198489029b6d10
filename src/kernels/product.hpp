#pragma once

#include "kernels/matrix.hpp"

namespace nt::kernels {

/// `alpha * left * right + beta * addend`, in which a `beta` of 0 leaves `addend` unread.
struct Product {
  Matrix left;
  Matrix right;
  float alpha = 1;
  Matrix addend;
  float beta = 0;
};

/// Whether the fast paths are on, and `multiply` beats torch's BLAS on this processor.
bool products_enabled();

/// Writes the product to `out` on this thread, with oneDNN's kernels. The rows of `out` must be
/// contiguous, and it may be the addend if `beta` is 1.
void multiply(const Product& product, const Matrix& out);

/// The same, on as many threads as repay waking.
void multiply_in_parallel(const Product& product, const Matrix& out);

}  // namespace nt::kernels
