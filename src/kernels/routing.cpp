#include "kernels/routing.hpp"

#include <ATen/core/Tensor.h>
#include <ATen/ops/_log_softmax_backward_data_cpu_dispatch.h>
#include <ATen/ops/_log_softmax_cpu_dispatch.h>
#include <ATen/ops/addmm_cpu_dispatch.h>
#include <ATen/ops/mm_cpu_dispatch.h>
#include <torch/library.h>

#include "nshtrainer/core/fast_paths.hpp"

// Null where torch was built without MKL, which keeps a thread limit of its own.
extern "C" __attribute__((weak, visibility("default"))) int MKL_Set_Num_Threads_Local(int);

namespace nt {
namespace {

// These kernels wake every thread however little there is to do.
constexpr int64_t kProductsWorthThreads = 1 << 19;
constexpr int64_t kSoftmaxElementsWorthThreads = 1 << 12;

class SmallWork {
 public:
  explicit SmallWork(bool small) : small_(small && fast_paths_on()), threads_(small_) {
    if (limits_mkl()) mkl_threads_ = MKL_Set_Num_Threads_Local(1);
  }
  SmallWork(const SmallWork&) = delete;
  SmallWork& operator=(const SmallWork&) = delete;
  ~SmallWork() {
    if (limits_mkl()) MKL_Set_Num_Threads_Local(mkl_threads_);
  }

 private:
  bool limits_mkl() const { return small_ && MKL_Set_Num_Threads_Local != nullptr; }

  bool small_;
  SingleThreadScope threads_;
  int mkl_threads_ = 0;
};

bool is_small_product(const at::Tensor& a, const at::Tensor& b) {
  return b.dim() == 2 && a.numel() < kProductsWorthThreads / std::max<int64_t>(b.size(1), 1);
}

at::Tensor routed_mm(const at::Tensor& a, const at::Tensor& b) {
  const SmallWork work(is_small_product(a, b));
  return at::cpu::mm(a, b);
}

at::Tensor routed_addmm(const at::Tensor& bias, const at::Tensor& a, const at::Tensor& b,
                        const at::Scalar& beta, const at::Scalar& alpha) {
  const SmallWork work(is_small_product(a, b));
  return at::cpu::addmm(bias, a, b, beta, alpha);
}

at::Tensor routed_log_softmax(const at::Tensor& input, int64_t dim, bool half_to_float) {
  const SmallWork work(input.numel() < kSoftmaxElementsWorthThreads);
  return at::cpu::_log_softmax(input, dim, half_to_float);
}

at::Tensor routed_log_softmax_backward(const at::Tensor& gradient, const at::Tensor& output,
                                       int64_t dim, at::ScalarType type) {
  const SmallWork work(output.numel() < kSoftmaxElementsWorthThreads);
  return at::cpu::_log_softmax_backward_data(gradient, output, dim, type);
}

struct Silence final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

}  // namespace

void route_cpu_kernels() {
  // Never destroyed, since other threads may be inside these kernels at exit.
  [[maybe_unused]] static const torch::Library* const library = [] {
    Silence silence;
    const c10::WarningUtils::WarningHandlerGuard override_is_intended(&silence);
    auto* kernels =
        new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
    kernels->impl("mm", TORCH_FN(routed_mm));
    kernels->impl("addmm", TORCH_FN(routed_addmm));
    kernels->impl("_log_softmax", TORCH_FN(routed_log_softmax));
    kernels->impl("_log_softmax_backward_data", TORCH_FN(routed_log_softmax_backward));
    return kernels;
  }();
}

}  // namespace nt
