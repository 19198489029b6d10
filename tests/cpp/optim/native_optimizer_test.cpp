#include "nshtrainer/config/json.hpp"
#include "nshtrainer/optim/optimizers.hpp"
#include "optim/fixtures.hpp"

namespace nt::test {
namespace {

std::shared_ptr<Optimizer> adamw_with(const Dict& options) {
  return AdamWConfig{.lr = 0.1}.create({{{with_gradient(grid(0, 1))}, options}});
}

TEST(OptimizerRegistry, EveryConfigRoundTripsAndDescends) {
  for (const auto& entry : OptimizerConfigBase::registry().entries()) {
    SCOPED_TRACE(entry.schema->name);
    const OptimizerConfig config = config_named(entry.schema->tag);
    EXPECT_EQ(from_json<OptimizerConfig>(to_json(config)), config);
    const at::Tensor param = with_gradient(grid(1, 2), grid(1, 2));
    const auto optimizer = config.create({param});
    EXPECT_EQ(optimizer->name() + "Config", entry.schema->name);
    optimizer->step();
    EXPECT_TRUE(param.lt(grid(1, 2)).all().item<bool>());
  }
}

TEST(NativeOptimizer, NeedsARate) {
  EXPECT_THAT(error_of([] { RMSpropConfig{}.create({{{grid(0, 1)}}}); }), HasSubstr("lr"));
}

TEST(NativeOptimizer, RefusesUnknownAndInvalidGroupOptions) {
  EXPECT_THAT(error_of([] { adamw_with({{"weight_decy", 0}}); }),
              HasSubstr("did you mean \"weight_decay\""));
  EXPECT_THAT(error_of([] { adamw_with({{"lr", -1}}); }), HasSubstr("lr: expected at least 0"));
  EXPECT_THAT(error_of([] { adamw_with({{"betas", 0.9}}); }), HasSubstr("betas: expected"));
  EXPECT_THAT(error_of([] { adamw_with({{"decoupled_weight_decay", false}}); }),
              HasSubstr("always decoupled"));
}

TEST(NativeOptimizer, KeepsAnOptionWhoseNewValueIsRefused) {
  const auto optimizer = adamw_with({});
  EXPECT_THAT(error_of([&] { optimizer->set_option(0, "lr", -1); }), HasSubstr("at least 0"));
  EXPECT_THAT(error_of([&] { optimizer->set_option(0, "momentum", 0.9); }), HasSubstr("no option"));
  EXPECT_EQ(optimizer->option(0, "lr"), 0.1);
}

TEST(NativeOptimizer, RefusesWhatOnlyPythonCanHonour) {
  for (const char* key : {"capturable", "differentiable"}) {
    EXPECT_THAT(error_of([&] { config_named("adamw", {{key, true}}).create({grid(0, 1)}); }),
                HasSubstr(key));
  }
}

TEST(NativeOptimizer, RefusesParametersThatItCannotUpdate) {
  const OptimizerConfig config = SGDConfig{.lr = 0.1};
  const at::Tensor param = with_gradient(grid(0, 1));
  EXPECT_THAT(error_of([&] { config.create(std::vector{param, param}); }), HasSubstr("twice"));
  EXPECT_THAT(error_of([&] { config.create({param.mul(2)}); }), HasSubstr("computed from others"));
  EXPECT_THAT(error_of([&] { config.create(std::vector<at::Tensor>()); }),
              HasSubstr("no parameters"));
}

TEST(NativeOptimizer, RefusesSparseGradientsBeforeChangingAnything) {
  const at::Tensor dense = with_gradient(grid(0, 1));
  const auto optimizer = config_named("adam").create(
      std::vector{dense, with_gradient(grid(0, 1), grid(0, 1).to_sparse())});
  EXPECT_THAT(error_of([&] { optimizer->step(); }), HasSubstr("sparse"));
  EXPECT_TRUE(dense.equal(grid(0, 1)));
}

TEST(NativeOptimizer, LoadingAgainAndAgainRestoresRatesAndKeepsOneCopyOfTheState) {
  const std::vector params{with_gradient(grid(0, 1)), with_gradient(grid(1, 2))};
  const auto unbroken =
      AdamWConfig{.lr = 0.01}.create({{{params[0]}}, {{params[1]}, {{"lr", 0.001}}}});
  for (int step = 0; step < 3; ++step) unbroken->step();

  const std::vector copies{with_gradient(params[0].detach().clone()),
                           with_gradient(params[1].detach().clone())};
  const auto resumed = AdamWConfig{.lr = 0.1}.create({{{copies[0]}}, {{copies[1]}}});
  resumed->load_state_dict(unbroken->state_dict());
  const at::Tensor first_copy = as_tensor(resumed->state_dict().at("state").at(0).at("exp_avg"));
  for (int load = 0; load < 100; ++load) resumed->load_state_dict(unbroken->state_dict());
  EXPECT_EQ(first_copy.use_count(), 1);
  EXPECT_EQ(resumed->option(0, "lr"), 0.01);
  EXPECT_EQ(resumed->option(1, "lr"), 0.001);

  unbroken->step();
  resumed->step();
  EXPECT_TRUE(copies[0].equal(params[0]) && copies[1].equal(params[1]));
}

TEST(NativeOptimizer, RefusesStateThatIsNotItsOwn) {
  const auto state_of = [](const std::string& name, const at::Tensor& param) {
    const auto other =
        config_named(name, {{"lr", 0.5}}).create({with_gradient(param, param.clone())});
    other->step();
    return other->state_dict();
  };
  const auto adam = config_named("adam").create({with_gradient(grid(0, 1))});
  EXPECT_THAT(error_of([&] { adam->load_state_dict(state_of("sgd", grid(0, 1))); }),
              HasSubstr("not Adam's"));
  EXPECT_THAT(error_of([&] { adam->load_state_dict(state_of("adam", grid(0, 1).t())); }),
              HasSubstr("has shape [4, 3], but its parameter has shape [3, 4]"));
  EXPECT_EQ(adam->option(0, "lr"), 0.1);
}

TEST(NativeOptimizer, DoesNotInventMomentsThatItsStateLacks) {
  const auto optimizer = adamw_with({});
  optimizer->step();
  optimizer->set_option(0, "amsgrad", true);
  EXPECT_THAT(error_of([&] { optimizer->step(); }), HasSubstr("no max_exp_avg_sq"));
}

}  // namespace
}  // namespace nt::test
