#pragma once

#include <torch/csrc/autograd/profiler_kineto.h>

#include <string>
#include <vector>

namespace nt {

/// The columns by which operators can be sorted, under PyTorch's names.
const std::vector<std::string>& operator_sort_keys();

/// A row for each operator, or each operator and set of input shapes; a negative limit shows all.
std::string operator_table(const std::vector<torch::autograd::profiler::KinetoEvent>& events,
                           bool by_shapes, const std::string& sort_key, int64_t row_limit);

}  // namespace nt
