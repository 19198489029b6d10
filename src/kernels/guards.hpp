#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include <algorithm>

namespace nt::kernels {

/// Whether this thread has the fast paths on, and the processor suits our kernels.
bool enabled();

/// Whether the tensor is float32 in CPU memory, not empty, and has no names or pending negation.
bool is_plain(const at::Tensor& tensor);

/// Whether it is also contiguous.
inline bool is_dense(const at::Tensor& tensor) {
  return is_plain(tensor) && tensor.is_contiguous();
}

/// An uninitialised CPU tensor.
at::Tensor allocate(at::IntArrayRef sizes, at::ScalarType type = at::kFloat,
                    at::MemoryFormat layout = at::MemoryFormat::Contiguous);

/// Calls `work(i)` for each `i` below `count`, on as many threads as repay waking. `cost` is about
/// how many numbers one call touches.
template <class Work>
void for_each_index(int64_t count, int64_t cost, const Work& work) {
  constexpr int64_t kNumbersPerThread = 1 << 14;
  at::parallel_for(0, count, std::max<int64_t>(kNumbersPerThread / cost, 1),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t i = begin; i < end; ++i) work(i);
                   });
}

}  // namespace nt::kernels
