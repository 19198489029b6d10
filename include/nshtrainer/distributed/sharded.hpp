#pragma once

#include <memory>

#include "nshtrainer/core/collectives.hpp"
#include "nshtrainer/core/strategy.hpp"

namespace nt {

/// The base of strategies whose library divides the gradients among the ranks, and averages them
/// during each backward. It turns that average into the weighted mean of the whole update.
class NT_API ShardedStrategy : public Strategy {
 public:
  bool is_sharded() const final { return true; }
  void set_up(Run& run) override;
  void tear_down() override { peers_.reset(); }
  void begin_pass(Run& run, Stage stage) override;

  double agree_on_weight(double own) override;
  void combine_gradients(Run& run, Contribution& contribution) override;
  at::Tensor norms_of(const std::vector<at::Tensor>& parts, double p) const override;

 private:
  std::vector<double> sum(std::vector<double> numbers) const;

  std::shared_ptr<Collectives> peers_;
};

}  // namespace nt
