#pragma once

#include <torch/library.h>

// Each replaces some of LibTorch's CPU operators with ones that give the same results, to rounding,
// in the same layout, and that hand whatever they do not expect to the operator they replaced.
namespace nt::kernels {

void replace_attention(torch::Library& aten);
void replace_batch_norm(torch::Library& aten);
void replace_convolution(torch::Library& aten);
void replace_gelu(torch::Library& aten);
void replace_log_softmax(torch::Library& aten);
void replace_matmul(torch::Library& aten);
void replace_max_pool(torch::Library& aten);
void replace_sum(torch::Library& aten);

}  // namespace nt::kernels
