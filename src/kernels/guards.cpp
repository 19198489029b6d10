#include "kernels/guards.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/Version.h>

#include "kernels/simd.hpp"
#include "nshtrainer/core/fast_paths.hpp"

namespace nt::kernels {

Vectors widest_vectors() {
  static const Vectors widest = [] {
    const std::string name = at::get_cpu_capability();
    if (name == "AVX512") return Vectors::avx512;
    return name == "AVX2" ? Vectors::avx2 : Vectors::none;
  }();
  return widest;
}

bool enabled() { return fast_paths_on() && widest_vectors() != Vectors::none; }

bool is_plain(const at::Tensor& tensor) {
  const c10::DispatchKeySet keys = tensor.key_set() -
                                   c10::autograd_dispatch_keyset_with_ADInplaceOrView -
                                   c10::autocast_dispatch_keyset;
  return keys == c10::DispatchKeySet(c10::DispatchKey::CPU) && tensor.scalar_type() == at::kFloat &&
         tensor.numel() > 0;
}

at::Tensor allocate(at::IntArrayRef sizes, at::ScalarType type, at::MemoryFormat layout) {
  return at::detail::empty_cpu(sizes, type, /*pin_memory=*/false, layout);
}

}  // namespace nt::kernels
