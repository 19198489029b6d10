// Scaled dot-product attention on our matrix product. Torch's calls BLAS directly, so replacing
// `mm` does not reach it.

#include <ATen/ExpandUtils.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward_cpu_dispatch.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_cpu_dispatch.h>
#include <ATen/ops/empty_like.h>

#include <cmath>
#include <limits>
#include <vector>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/product.hpp"
#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

// The scores of a block of queries against every key must stay in the cache.
constexpr int64_t kQueriesInBlock = 96;
constexpr int64_t kMostKeys = 1024;
constexpr float kHidden = -std::numeric_limits<float>::infinity();

// The arguments that both directions share. Tensors are batch by head by position by feature.
struct Attention {
  const at::Tensor& query;
  const at::Tensor& key;
  const at::Tensor& value;
  bool causal;
  const std::optional<at::Tensor>& mask;
  std::optional<double> given_scale;

  bool has_mask() const { return mask && mask->defined(); }
  float scale() const { return given_scale.value_or(1 / std::sqrt(query.size(3))); }
  int64_t heads() const { return query.size(0) * query.size(1); }

  bool is_usual() const {
    const auto is_operand = [](const at::Tensor& t) {
      return t.dim() == 4 && is_plain(t) && t.stride(3) == 1 && t.size(2) >= 32 && t.size(3) >= 16;
    };
    if (!products_enabled() || !is_operand(query) || !is_operand(key) || !is_operand(value)) {
      return false;
    }
    const int64_t keys = key.size(2);
    return key.sizes().equals({query.size(0), query.size(1), keys, query.size(3)}) &&
           value.sizes() == key.sizes() && keys <= kMostKeys && heads() >= at::get_num_threads() &&
           (!causal || keys <= query.size(2)) &&
           (!has_mask() || (is_plain(*mask) && (mask->dim() == 2 || mask->dim() == 4) &&
                            at::is_expandable_to(mask->sizes(), {query.size(0), query.size(1),
                                                                 query.size(2), keys})));
  }
};

// Some queries of one head, and the keys that any of them may see.
struct QueryBlock {
  std::array<int64_t, 2> head;
  int64_t first;
  int64_t queries;
  int64_t keys;

  Matrix by_query(const at::Tensor& t) const {
    return matrix_of(t, head).row_range(first, queries);
  }
  Matrix by_key(const at::Tensor& t) const { return matrix_of(t, head).row_range(0, keys); }
  // One number for each query, of a tensor with no dimension for features.
  Matrix per_query(const at::Tensor& t) const {
    return matrix_of(t, head[0]).row_range(head[1], 1).transposed().row_range(first, queries);
  }
  // Loops over this many scores need no scalar tail.
  int32_t padded_keys() const { return at::divup(keys, 16) * 16; }
  Matrix room_for_scores(std::vector<float>& buffer) const {
    const int64_t stride = std::bit_ceil<uint64_t>(keys) + 16;
    buffer.resize(std::max<size_t>(buffer.size(), queries * stride));
    return {buffer.data(), queries, keys, stride};
  }
};

// A head's last block comes first, since it sees the most keys.
template <class Work>
void for_each_query_block(const Attention& attention, const Work& work) {
  const int64_t heads = attention.query.size(1);
  const int64_t queries = attention.query.size(2);
  const int64_t keys = attention.key.size(2);
  for_each_index(attention.heads(), queries * keys, [&](int64_t i) {
    for (int64_t block = at::divup(queries, kQueriesInBlock) - 1; block >= 0; --block) {
      const int64_t first = block * kQueriesInBlock;
      const int64_t end = std::min(first + kQueriesInBlock, queries);
      work(QueryBlock{{i / heads, i % heads},
                      first,
                      end - first,
                      attention.causal ? std::min(end, keys) : keys});
    }
  });
}

Matrix scores_of(const Attention& attention, const QueryBlock& block) {
  thread_local std::vector<float> buffer;
  const Matrix scores = block.room_for_scores(buffer);
  multiply({.left = block.by_query(attention.query),
            .right = block.by_key(attention.key).transposed(),
            .alpha = attention.scale(),
            .addend = attention.has_mask() ? block.by_query(*attention.mask) : Matrix(),
            .beta = attention.has_mask() ? 1.0F : 0.0F},
           scores);
  vectorized([=, causal = attention.causal] {
    for (int64_t i = 0; i < scores.rows; ++i) {
      const int32_t seen = causal ? std::min(block.first + i + 1, block.keys) : block.keys;
      const int32_t length = block.padded_keys();
      float* const row = scores.row(i);
#pragma omp simd
      for (int32_t j = seen / 16 * 16; j < length; ++j) row[j] = j < seen ? row[j] : kHidden;
    }
  });
  return scores;
}

// Turns scores into weights, and returns the logarithm of what they were divided by.
float softmax_row(float* row, int64_t length) {
  float largest = kHidden;
#pragma omp simd reduction(max : largest)
  for (int64_t j = 0; j < length; ++j) largest = row[j] > largest ? row[j] : largest;
  if (largest == kHidden) largest = 0;
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t j = 0; j < length; ++j) {
    row[j] = exponential(row[j] - largest);
    total += row[j];
  }
  // A query that may see nothing gets zeros.
  if (total == 0) return 0;
  const float share = 1 / total;
#pragma omp simd
  for (int64_t j = 0; j < length; ++j) row[j] *= share;
  return largest + std::log(total);
}

float dot_product(const float* a, const float* b, int64_t length) {
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t j = 0; j < length; ++j) total += a[j] * b[j];
  return total;
}

// Turns scores into weights again, and the weights' gradient into that of the scores.
void softmax_row_backward(float* row, float* gradient, int64_t length, float log_total,
                          float mean_gradient) {
#pragma omp simd
  for (int64_t j = 0; j < length; ++j) {
    row[j] = exponential(row[j] - log_total);
    gradient[j] = row[j] * (gradient[j] - mean_gradient);
  }
}

std::tuple<at::Tensor, at::Tensor> routed_attention(const at::Tensor& query, const at::Tensor& key,
                                                    const at::Tensor& value, double dropout,
                                                    bool causal,
                                                    const std::optional<at::Tensor>& mask,
                                                    std::optional<double> scale) {
  const Attention attention{query, key, value, causal, mask, scale};
  if (dropout != 0 || !attention.is_usual()) {
    return at::cpu::_scaled_dot_product_flash_attention_for_cpu(query, key, value, dropout, causal,
                                                                mask, scale);
  }
  at::Tensor output = at::empty_like(query);
  // The layout that torch infers from a query that overlaps itself may scatter the features.
  if (output.stride(3) != 1) output = allocate(query.sizes());
  const at::Tensor log_totals =
      allocate({query.size(0), query.size(2), query.size(1)}).transpose(1, 2);
  for_each_query_block(attention, [&](const QueryBlock& block) {
    const Matrix weights = scores_of(attention, block);
    const Matrix totals = block.per_query(log_totals);
    vectorized([=] {
      for (int64_t i = 0; i < weights.rows; ++i) {
        *totals.row(i) = softmax_row(weights.row(i), block.padded_keys());
      }
    });
    multiply({weights, block.by_key(value)}, block.by_query(output));
  });
  return {output, log_totals};
}

at::Tensor attention_gradient_for(const at::Tensor& operand) {
  return allocate({operand.size(0), operand.size(2), operand.size(1), operand.size(3)})
      .transpose(1, 2);
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> routed_attention_backward(
    const at::Tensor& gradient, const at::Tensor& query, const at::Tensor& key,
    const at::Tensor& value, const at::Tensor& output, const at::Tensor& log_totals, double dropout,
    bool causal, const std::optional<at::Tensor>& mask, std::optional<double> scale) {
  const Attention attention{query, key, value, causal, mask, scale};
  const auto is_like_query = [&](const at::Tensor& t) {
    return is_plain(t) && t.sizes() == query.sizes() && t.stride(3) == 1;
  };
  if (dropout != 0 || !attention.is_usual() || !is_like_query(gradient) || !is_like_query(output) ||
      !is_plain(log_totals) || log_totals.sizes() != query.sizes().slice(0, 3)) {
    return at::cpu::_scaled_dot_product_flash_attention_for_cpu_backward(
        gradient, query, key, value, output, log_totals, dropout, causal, mask, scale);
  }
  const at::Tensor query_gradient = attention_gradient_for(query);
  const at::Tensor key_gradient = attention_gradient_for(key);
  const at::Tensor value_gradient = attention_gradient_for(value);
  for_each_query_block(attention, [&](const QueryBlock& block) {
    thread_local std::vector<float> buffer;
    const Matrix weights = scores_of(attention, block);
    const Matrix slopes = block.room_for_scores(buffer);
    const Matrix totals = block.per_query(log_totals);
    const Matrix outputs = block.by_query(output);
    const Matrix incoming = block.by_query(gradient);
    multiply({incoming, block.by_key(value).transposed()}, slopes);
    vectorized([=] {
      for (int64_t i = 0; i < weights.rows; ++i) {
        softmax_row_backward(weights.row(i), slopes.row(i), block.padded_keys(), *totals.row(i),
                             dot_product(outputs.row(i), incoming.row(i), outputs.columns));
      }
    });
    const float earlier = block.first + block.queries == query.size(2) ? 0 : 1;
    const Matrix keys = block.by_key(key_gradient);
    const Matrix values = block.by_key(value_gradient);
    multiply({weights.transposed(), incoming, 1, values, earlier}, values);
    multiply({slopes.transposed(), block.by_query(query), attention.scale(), keys, earlier}, keys);
    multiply({slopes, block.by_key(key), attention.scale()}, block.by_query(query_gradient));
  });
  return {query_gradient, key_gradient, value_gradient};
}

}  // namespace

void replace_attention(torch::Library& aten) {
  aten.impl("_scaled_dot_product_flash_attention_for_cpu", TORCH_FN(routed_attention));
  aten.impl("_scaled_dot_product_flash_attention_for_cpu_backward",
            TORCH_FN(routed_attention_backward));
}

}  // namespace nt::kernels
