#include "nshtrainer/nn/torch_optimizer.hpp"

#include <torch/optim/adam.h>
#include <torch/optim/lbfgs.h>

#include "nshtrainer/lr_scheduler/decay.hpp"
#include "optim/fixtures.hpp"

namespace nt::test {
namespace {

std::shared_ptr<Optimizer> torch_adam(const std::vector<at::Tensor>& params, double lr) {
  std::vector<torch::optim::OptimizerParamGroup> groups;
  groups.reserve(params.size());
  for (const at::Tensor& param : params) groups.emplace_back(std::vector{param});
  return from_torch_optimizer(
      std::make_shared<torch::optim::Adam>(groups, torch::optim::AdamOptions(lr)));
}

TEST(TorchOptimizer, ResumesWithItsRatesAndState) {
  const std::vector params{with_gradient(grid(0, 1)), with_gradient(grid(1, 2))};
  const auto unbroken = torch_adam(params, 0.01);
  EXPECT_EQ(unbroken->name(), "Adam");
  unbroken->set_option(1, "lr", 0.001);
  for (int step = 0; step < 3; ++step) unbroken->step();

  std::vector<at::Tensor> copies;
  for (const at::Tensor& param : params) {
    param.mutable_grad() = grid(3, -2);
    copies.push_back(with_gradient(param.detach().clone(), grid(3, -2)));
  }
  const auto resumed = torch_adam(copies, 0.1);
  const Value state = unbroken->state_dict();
  for (int load = 0; load < 10; ++load) resumed->load_state_dict(state);
  EXPECT_EQ(resumed->option(0, "lr"), 0.01);
  EXPECT_EQ(resumed->option(1, "lr"), 0.001);

  unbroken->step();
  resumed->step();
  EXPECT_TRUE(copies[0].equal(params[0]) && copies[1].equal(params[1]));
}

TEST(TorchOptimizer, KeepsItsStateWhenALoadIsRefused) {
  const at::Tensor param = with_gradient(grid(0, 1));
  const at::Tensor twin = with_gradient(grid(0, 1));
  const std::array optimizers{torch_adam({param}, 0.1), torch_adam({twin}, 0.1)};
  for (const auto& optimizer : optimizers) optimizer->step();

  const Value two_groups = torch_adam({grid(0, 1), grid(0, 1)}, 0.1)->state_dict();
  const Value native = config_named("adam").create({grid(0, 1)})->state_dict();
  EXPECT_THAT(error_of([&] { optimizers[0]->load_state_dict(two_groups); }),
              HasSubstr("other parameter groups"));
  EXPECT_THAT(error_of([&] { optimizers[0]->load_state_dict(native); }), HasSubstr("only its own"));

  param.mutable_grad() = twin.mutable_grad() = grid(3, -2);
  for (const auto& optimizer : optimizers) optimizer->step();
  EXPECT_TRUE(param.equal(twin));
}

TEST(TorchOptimizer, FollowsAScheduler) {
  const auto optimizer = torch_adam({grid(0, 1)}, 0.1);
  LRSchedulerConfig(StepLRConfig{StepsConfig{1}, 0.5}).create(optimizer).scheduler->step({});
  EXPECT_EQ(optimizer->option(0, "lr"), 0.05);
  EXPECT_THAT(error_of([&] { optimizer->set_option(0, "eps", 1); }), HasSubstr("cannot set eps"));
}

TEST(TorchOptimizer, SeesAGroupThatIsAddedLaterAndThatItsSchedulerWouldMiss) {
  const auto adam = std::make_shared<torch::optim::Adam>(std::vector{grid(0, 1)}, 0.1);
  const auto optimizer = from_torch_optimizer(adam);
  const ScheduledLR decay = LRSchedulerConfig(StepLRConfig{StepsConfig{1}}).create(optimizer);
  adam->add_param_group(std::vector{grid(1, 2)});
  EXPECT_EQ(optimizer->state_dict().at("param_groups").as_list().size(), 2);
  EXPECT_THAT(error_of([&] { decay.scheduler->step({}); }), HasSubstr("groups have changed"));
}

TEST(TorchOptimizer, RunsALineSearchAndResumesIt) {
  const auto lbfgs = [](const at::Tensor& param) {
    const auto options = torch::optim::LBFGSOptions().max_iter(2);
    return from_torch_optimizer(std::make_shared<torch::optim::LBFGS>(std::vector{param}, options));
  };
  const auto descend = [](Optimizer& optimizer) {
    optimizer.step_with([&] {
      optimizer.zero_grad();
      at::Tensor loss = optimizer.parameters()[0].sub(3).square().mul(grid(1, 5)).sum();
      loss.backward();
      return loss;
    });
  };
  const at::Tensor param = grid(0, 1).requires_grad_();
  const auto unbroken = lbfgs(param);
  descend(*unbroken);
  const at::Tensor copy = param.detach().clone().requires_grad_();
  const auto resumed = lbfgs(copy);
  resumed->load_state_dict(unbroken->state_dict());
  for (int step = 0; step < 4; ++step) {
    descend(*unbroken);
    descend(*resumed);
  }
  EXPECT_TRUE(copy.equal(param));
  EXPECT_NEAR(param.mean().item<double>(), 3, 0.05);
}

}  // namespace
}  // namespace nt::test
