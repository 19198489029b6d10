#include <ATen/ExpandUtils.h>
#include <ATen/ops/addmm_cpu_dispatch.h>
#include <ATen/ops/baddbmm_cpu_dispatch.h>
#include <ATen/ops/bmm_cpu_dispatch.h>
#include <ATen/ops/mm_cpu_dispatch.h>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/product.hpp"
#include "nshtrainer/core/fast_paths.hpp"

// Null where torch was built without MKL, which keeps a thread limit of its own.
extern "C" __attribute__((weak, visibility("default"))) int MKL_Set_Num_Threads_Local(int);

namespace nt::kernels {
namespace {

// Keeps a small product on this thread, since BLAS wakes the others however little there is to do.
class SmallProductScope {
 public:
  SmallProductScope(const at::Tensor& a, const at::Tensor& b)
      : small_(is_small(a, b) && fast_paths_on()), threads_(small_) {
    if (limits_mkl()) mkl_threads_ = MKL_Set_Num_Threads_Local(1);
  }
  SmallProductScope(const SmallProductScope&) = delete;
  SmallProductScope& operator=(const SmallProductScope&) = delete;
  ~SmallProductScope() {
    if (limits_mkl()) MKL_Set_Num_Threads_Local(mkl_threads_);
  }

 private:
  static bool is_small(const at::Tensor& a, const at::Tensor& b) {
    return b.dim() == 2 && a.numel() < (1 << 19) / std::max<int64_t>(b.size(1), 1);
  }
  bool limits_mkl() const { return small_ && MKL_Set_Num_Threads_Local != nullptr; }

  bool small_;
  SingleThreadScope threads_;
  int mkl_threads_ = 0;
};

// Thinner products are bound by memory, and do not repay rearranging an operand.
constexpr int64_t kFewestRows = 16;
constexpr int64_t kShortestRow = 32;
// BLAS gets through a batch of smaller products with less overhead.
constexpr int64_t kSmallestInBatch = 1 << 15;

bool suits_product(const at::Tensor& a, const at::Tensor& b, int64_t dimensions) {
  return a.dim() == dimensions && b.dim() == dimensions && a.size(-1) == b.size(-2) &&
         (dimensions == 2 ||
          (a.size(0) == b.size(0) && a.size(1) * a.size(2) * b.size(2) >= kSmallestInBatch)) &&
         a.size(-2) >= kFewestRows && std::min(a.size(-1), b.size(-1)) >= kShortestRow &&
         is_plain(a) && is_plain(b) && products_enabled();
}

at::DimVector product_sizes(const at::Tensor& a, const at::Tensor& b) {
  at::DimVector sizes(a.sizes());
  sizes.back() = b.size(-1);
  return sizes;
}

// Torch gives a factor of 0 a meaning of its own, and refuses those that do not fit a float.
bool is_ordinary_factor(const at::Scalar& factor) {
  return !factor.isComplex() && !factor.isBoolean() && std::abs(factor.toDouble()) > 1e-9 &&
         std::abs(factor.toDouble()) < 1e9;
}

bool suits_addend(const at::Tensor& addend, const at::Tensor& a, const at::Tensor& b,
                  const at::Scalar& beta, const at::Scalar& alpha) {
  return is_plain(addend) && at::is_expandable_to(addend.sizes(), product_sizes(a, b)) &&
         is_ordinary_factor(alpha) && (is_ordinary_factor(beta) || beta.equal(0));
}

at::Tensor product_of(const at::Tensor& a, const at::Tensor& b, const at::Tensor& addend = {},
                      float beta = 0, float alpha = 1) {
  at::Tensor out = allocate(product_sizes(a, b));
  const auto part = [&](int64_t i) {
    return Product{matrix_of(a, i), matrix_of(b, i), alpha,
                   beta == 0 ? Matrix() : matrix_of(addend, i), beta};
  };
  const int64_t batch = a.dim() == 2 ? 1 : a.size(0);
  const int64_t threads = at::get_num_threads();
  if (batch % threads == 0 || batch > 4 * threads) {
    for_each_index(batch, (a.numel() + b.numel() + out.numel()) / batch,
                   [&](int64_t i) { multiply(part(i), matrix_of(out, i)); });
  } else {
    for (int64_t i = 0; i < batch; ++i) multiply_in_parallel(part(i), matrix_of(out, i));
  }
  return out;
}

at::Tensor routed_mm(const at::Tensor& a, const at::Tensor& b) {
  if (suits_product(a, b, 2)) return product_of(a, b);
  const SmallProductScope scope(a, b);
  return at::cpu::mm(a, b);
}

at::Tensor routed_addmm(const at::Tensor& addend, const at::Tensor& a, const at::Tensor& b,
                        const at::Scalar& beta, const at::Scalar& alpha) {
  if (suits_product(a, b, 2) && suits_addend(addend, a, b, beta, alpha)) {
    return product_of(a, b, addend, beta.toFloat(), alpha.toFloat());
  }
  const SmallProductScope scope(a, b);
  return at::cpu::addmm(addend, a, b, beta, alpha);
}

at::Tensor routed_bmm(const at::Tensor& a, const at::Tensor& b) {
  return suits_product(a, b, 3) ? product_of(a, b) : at::cpu::bmm(a, b);
}

at::Tensor routed_baddbmm(const at::Tensor& addend, const at::Tensor& a, const at::Tensor& b,
                          const at::Scalar& beta, const at::Scalar& alpha) {
  if (suits_product(a, b, 3) && suits_addend(addend, a, b, beta, alpha)) {
    return product_of(a, b, addend, beta.toFloat(), alpha.toFloat());
  }
  return at::cpu::baddbmm(addend, a, b, beta, alpha);
}

}  // namespace

void replace_matmul(torch::Library& aten) {
  aten.impl("mm", TORCH_FN(routed_mm));
  aten.impl("addmm", TORCH_FN(routed_addmm));
  aten.impl("bmm", TORCH_FN(routed_bmm));
  aten.impl("baddbmm", TORCH_FN(routed_baddbmm));
}

}  // namespace nt::kernels
