#include <ATen/ops/_efficientzerotensor.h>
#include <ATen/ops/_neg_view.h>
#include <ATen/ops/ones.h>

#include <limits>

#include "nshtrainer/core/fast_paths.hpp"
#include "optim/fixtures.hpp"

namespace nt::test {
namespace {

// Each guard holds for our own loop, and for LibTorch's kernels, which a GPU gets.
class Fusion : public ::testing::TestWithParam<std::tuple<std::string, std::optional<bool>>> {
 protected:
  static std::shared_ptr<Optimizer> create(std::vector<at::Tensor> params,
                                           std::optional<bool> fused) {
    const std::string& name = std::get<0>(GetParam());
    Dict options{{"fused", to_value(fused)}};
    if (name == "sgd") options["momentum"] = 0.9;
    return config_named(name, options).create(std::move(params));
  }

  static std::shared_ptr<Optimizer> fused(std::vector<at::Tensor> params) {
    return create(std::move(params), std::get<1>(GetParam()));
  }

  static void expect_like_unfused(const at::Tensor& param, const at::Tensor& grad) {
    const at::Tensor twin = with_gradient(param.clone(), grad.clone());
    for (const auto& optimizer : {fused({with_gradient(param, grad)}), create({twin}, false)}) {
      for (int step = 0; step < 3; ++step) optimizer->step();
    }
    EXPECT_TRUE(param.allclose(twin, 1e-5, 1e-6));
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Fusion,
                         ::testing::Combine(::testing::Values("adam", "sgd", "adagrad"),
                                            ::testing::Values(std::nullopt, true)));

TEST_P(Fusion, FollowsATransposedGradient) {
  expect_like_unfused(grid(0, 1), grid(-1, 2).reshape({4, 3}).t());
}

TEST_P(Fusion, FollowsAGradientThatIsNegatedLazily) {
  expect_like_unfused(grid(0, 1), at::_neg_view(grid(-1, 2)));
}

TEST_P(Fusion, FollowsAGradientOfZerosThatHasNoMemory) {
  const at::Tensor param = with_gradient(grid(0, 1), at::_efficientzerotensor({3, 4}));
  config_named("sgd", {{"fused", to_value(std::get<1>(GetParam()))}}).create({param})->step();
  EXPECT_TRUE(param.equal(grid(0, 1)));
}

TEST_P(Fusion, RefusesStateOfAnotherSize) {
  const at::Tensor param = with_gradient(grid(0, 1));
  const auto optimizer = fused({param});
  optimizer->step();
  param.set_data(at::ones({2, 4}));
  param.mutable_grad() = at::ones({2, 4});
  EXPECT_THAT(error_of<c10::Error>([&] { optimizer->step(); }), HasSubstr("size"));
}

TEST_P(Fusion, StepsATransposedParameter) { expect_like_unfused(grid(0, 1).t(), grid(-1, 2).t()); }

TEST_P(Fusion, StepsHalfPrecision) {
  for (const auto type : {at::kBFloat16, at::kHalf}) {
    expect_like_unfused(grid(0, 1).to(type), grid(-1, 2).to(type));
  }
}

TEST_P(Fusion, LeavesTheGapsOfAParameterAlone) {
  const at::Tensor whole = grid(0, 1);
  const at::Tensor param = whole.slice(1, 0, 4, 2).detach();
  const at::Tensor grad = grid(-1, 2).slice(1, 0, 4, 2);
  config_named("sgd", {{"fused", to_value(std::get<1>(GetParam()))}})
      .create({with_gradient(param, grad)})
      ->step();
  EXPECT_TRUE(whole.slice(1, 1, 4, 2).equal(grid(0, 1).slice(1, 1, 4, 2)));
  EXPECT_TRUE(param.allclose(grid(0, 1).slice(1, 0, 4, 2).add(grad, -0.1)));
}

TEST_P(Fusion, FollowsAParameterWhoseLayoutChangesAfterItsStateIsMade) {
  const at::Tensor param = with_gradient(grid(0, 1));
  const at::Tensor twin = with_gradient(grid(0, 1));
  const std::array optimizers{fused({param}), create({twin}, false)};
  for (const auto& optimizer : optimizers) optimizer->step();
  param.set_data(param.detach().t().contiguous().t());
  param.mutable_grad() = param.grad().t().contiguous().t();
  for (const auto& optimizer : optimizers) optimizer->step();
  EXPECT_TRUE(param.allclose(twin, 1e-5, 1e-6));
}

TEST_P(Fusion, TellsAutogradThatASavedParameterChanged) {
  const at::Tensor param = with_gradient(grid(0, 1));
  const auto optimizer = fused({param});
  optimizer->step();
  const at::Tensor stale_loss = param.mul(param).sum();
  optimizer->step();
  EXPECT_THAT(error_of<c10::Error>([&] { stale_loss.backward(); }),
              HasSubstr("modified by an inplace operation"));
}

TEST_P(Fusion, StartsTheStateOfAParameterWhoseFirstGradientComesLate) {
  const at::Tensor late = grid(0, 1).requires_grad_();
  const auto optimizer = fused({with_gradient(grid(0, 1)), late});
  optimizer->step();
  EXPECT_TRUE(late.equal(grid(0, 1)));

  late.mutable_grad() = grid(-1, 2);
  optimizer->step();
  const at::Tensor twin = with_gradient(grid(0, 1));
  create({twin}, false)->step();
  EXPECT_TRUE(late.allclose(twin, 1e-5, 1e-6));
}

TEST(OnePass, FollowsAGradientOfAnotherType) {
  const at::Tensor param = with_gradient(grid(0, 1), grid(-1, 2).to(at::kDouble));
  config_named("sgd").create({param})->step();
  EXPECT_TRUE(param.allclose(grid(0, 1).add(grid(-1, 2), -0.1)));
}

TEST(OnePass, KeepsTheInfinitiesOfAMask) {
  const at::Tensor mask = with_gradient(grid(0, 1).fill_(-std::numeric_limits<double>::infinity()));
  config_named("adam").create({mask})->step();
  EXPECT_TRUE(mask.isneginf().all().item<bool>());
}

TEST(OnePass, AppliesBothUpdatesToTiedWeights) {
  const at::Tensor buffer = at::ones({1 << 16}).zero_();
  const at::Tensor grad = at::ones({1 << 16});
  const auto optimizer = config_named("sgd", {{"lr", 1}})
                             .create(std::vector{with_gradient(buffer.detach(), grad),
                                                 with_gradient(buffer.detach(), grad)});
  for (int step = 0; step < 2000; ++step) optimizer->step();
  EXPECT_EQ(buffer.max().item<float>(), -4000);
}

TEST(OnePass, GivesWayToTorchsOwnOperationsWhenFastPathsAreOff) {
  const at::Tensor grad = at::linspace(-1, 2, 999);
  const at::Tensor param = with_gradient(at::linspace(0, 1, 999), grad);
  const FastPathScope off(false);
  config_named("sgd").create({param})->step();
  // To the last bit, which the one pass rounds differently.
  EXPECT_TRUE(param.equal(at::linspace(0, 1, 999).add(grad, -0.1)));
}

}  // namespace
}  // namespace nt::test
