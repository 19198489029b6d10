#include "nshtrainer/distributed/sharded.hpp"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/linalg_vector_norm.h>

#include "nshtrainer/core/gradients.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void ShardedStrategy::set_up(Run& run) {
  peers_ = run.collectives().shared_from_this();
  peers_->broadcast_tensors(run.model().buffer_list());
}

void ShardedStrategy::begin_pass(Run& run, Stage stage) {
  if (stage != Stage::train) peers_->broadcast_tensors(run.model().buffer_list());
}

double ShardedStrategy::agree_on_weight(double own) {
  const auto ranks = static_cast<double>(peers_->ranks().world_size);
  const std::vector<double> sums = sum({own, own == 0 ? 1.0 : 0.0});
  if (sums[1] != 0 && sums[1] != ranks) {
    throw UsageError(concat("some ranks skipped a batch that others did not, but under ", name(),
                            " each backward needs all of them; return a loss of zero that has a "
                            "gradient, with a tiny loss_weight"));
  }
  return sums[0] / ranks;
}

// The ranks have agreed on their weights, so all have the same scale.
void ShardedStrategy::combine_gradients(Run& run, Contribution& contribution) {
  contribution.notes.push_back(contribution.weight);
  contribution.notes = sum(std::move(contribution.notes));
  contribution.weight = contribution.notes.back();
  contribution.notes.pop_back();
  peers_->broadcast_tensors(run.model().buffer_list());
  if (contribution.weight == 0) return;
  const double factor =
      contribution.scale * static_cast<double>(run.ranks().world_size) / contribution.weight;
  if (factor == 1) return;
  for (const auto& optimizer : run.optimizers())
    scale_gradients(own_gradients(optimizer->parameters()), factor);
}

at::Tensor ShardedStrategy::norms_of(const std::vector<at::Tensor>& parts, double p) const {
  std::vector<at::Tensor> filled = parts;
  for (at::Tensor& part : filled) {
    if (part.numel() == 0) part = part.new_zeros({1});  // It would have no infinity norm.
  }
  const at::Tensor own = nt::norms_of(filled, p);
  return parts.empty() ? own : at::linalg_vector_norm(peers_->all_gather(own), p, 0);
}

std::vector<double> ShardedStrategy::sum(std::vector<double> numbers) const {
  const at::Tensor own = at::from_blob(numbers.data(), {std::ssize(numbers)}, at::kDouble);
  own.copy_(peers_->reduce(own, Reduction::sum));
  return numbers;
}

}  // namespace nt
