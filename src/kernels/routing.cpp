#include "kernels/routing.hpp"

#include "kernels/operators.hpp"

namespace nt {
namespace {

struct Silence final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

const torch::Library* install_kernels() {
  Silence silence;
  const c10::WarningUtils::WarningHandlerGuard override_is_intended(&silence);
  auto* aten =
      new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  kernels::replace_attention(*aten);
  kernels::replace_batch_norm(*aten);
  kernels::replace_convolution(*aten);
  kernels::replace_gelu(*aten);
  kernels::replace_log_softmax(*aten);
  kernels::replace_matmul(*aten);
  kernels::replace_max_pool(*aten);
  kernels::replace_sum(*aten);
  kernels::use_huge_pages();
  return aten;
}

}  // namespace

KernelScope::KernelScope(bool fast_paths) : fast_paths_(fast_paths) {
  if (!fast_paths) return;
  // Never destroyed, since other threads may be inside these kernels at exit.
  [[maybe_unused]] static const torch::Library* const library = install_kernels();
  memory_.emplace();
}

}  // namespace nt
