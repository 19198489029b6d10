#include <torch/nn/functional/activation.h>
#include <torch/nn/modules/linear.h>

#include "helpers.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/nn/dtype.hpp"
#include "nshtrainer/nn/mlp.hpp"
#include "nshtrainer/nn/rng.hpp"
#include "nshtrainer/nn/typed_containers.hpp"

namespace nt::test {
namespace {

std::vector<std::string> names_in(const torch::nn::Module& module) {
  return module.named_parameters().keys();
}

TEST(Nonlinearities, FollowTheirFormulas) {
  const at::Tensor x = at::linspace(-3, 3, 8, at::kDouble).view({2, 4});
  const at::Tensor sigmoid = 1 / (1 + (-x).exp());
  const std::map<std::string, at::Tensor> expected = {
      {R"({"name": "relu"})", x.clamp_min(0)},
      {R"({"name": "sigmoid"})", sigmoid},
      {R"({"name": "tanh"})", x.sinh() / x.cosh()},
      {R"({"name": "softmax", "dim": 0})", x.exp() / x.exp().sum(0)},
      {R"({"name": "softplus", "beta": 2, "threshold": 3})",
       at::where(2 * x > 3, x, (2 * x).exp().log1p() / 2)},
      {R"({"name": "softsign"})", torch::nn::functional::softsign(x)},
      {R"({"name": "elu", "alpha": 2})", at::where(x > 0, x, 2 * x.expm1())},
      {R"({"name": "leaky_relu", "negative_slope": 0.3})", at::where(x > 0, x, 0.3 * x)},
      {R"({"name": "prelu", "init": 0.5})", at::where(x > 0, x, 0.5 * x)},
      {R"({"name": "gelu"})", x * (1 + (x / std::numbers::sqrt2).erf()) / 2},
      {R"({"name": "swish"})", x * sigmoid},
      {R"({"name": "silu"})", x * sigmoid},
      {R"({"name": "mish"})", x * x.exp().log1p().tanh()},
      {R"({"name": "swiglu"})", x.narrow(1, 0, 2) * (x * sigmoid).narrow(1, 2, 2)}};
  for (const auto& [json, output] : expected) {
    const auto module = from_json<NonlinearityConfig>(json).create_module();
    module->to(at::kDouble);
    EXPECT_TRUE(at::allclose(module->forward(x), output)) << json;
  }
  EXPECT_TRUE(
      at::equal(NonlinearityConfig(GELUNonlinearityConfig{"tanh"})(x), at::gelu(x, "tanh")));
}

TEST(Nonlinearities, ExplainWhatTheyCannotDo) {
  const at::Tensor x = at::ones({3});
  EXPECT_THAT(error_of([&] { NonlinearityConfig(PReLUConfig{})(x); }), HasSubstr("create_module"));
  EXPECT_THAT(error_of([&] { SwiGLUNonlinearityConfig{}(x); }), HasSubstr("even"));
  EXPECT_THAT(error_of([&] { NonlinearityConfig()(x); }), HasSubstr("holds no nonlinearity"));
}

TEST(Mlp, NamesItsParametersByTheirPositions) {
  const MLP net({4, 8, 1}, {.nonlinearity = PReLUConfig{}, .ln = true, .dropout = 0.0},
                {.pre_layers = {torch::nn::AnyModule(torch::nn::Linear(4, 4))}});
  EXPECT_THAT(names_in(*net), ElementsAre("0.weight", "0.bias", "1.weight", "1.bias", "2.weight",
                                          "2.bias", "4.weight", "5.weight"));
  EXPECT_EQ(net->size(), 7);
}

TEST(Mlp, ComputesItsLayersAndKeepsTheResidualWhenCloned) {
  MLP net({3, 5, 3}, {.nonlinearity = TanhNonlinearityConfig{}, .residual = true});
  const auto p = net->parameters();
  const at::Tensor x = at::randn({2, 3});
  const at::Tensor expected = x + at::linear(at::linear(x, p[0], p[1]).tanh(), p[2], p[3]);
  MLP copy = std::dynamic_pointer_cast<MLPImpl>(net->clone());
  EXPECT_TRUE(at::allclose(net(x), expected));
  p[0].data().zero_();
  EXPECT_TRUE(at::allclose(copy(x), expected));
}

TEST(Mlp, SeedsItsWeightsAndLeavesTheGlobalGeneratorAlone) {
  at::manual_seed(7);
  const torch::nn::Linear twin(3, 2);
  at::manual_seed(1);
  const at::Tensor next = at::rand({4});
  at::manual_seed(1);
  const MLP net({3, 2}, {.seed = 7});
  EXPECT_TRUE(at::equal(net->parameters()[0], twin->weight));
  EXPECT_TRUE(at::equal(at::rand({4}), next));
}

TEST(Mlp, RefusesWhatItCannotBuild) {
  EXPECT_THAT(error_of([] { MLPImpl({3}); }), HasSubstr("at least 2 dims"));
  EXPECT_THAT(error_of([] { MLPImpl({3, 4, 5}); }), HasSubstr("needs a nonlinearity"));
  EXPECT_THAT(error_of([] { MLPImpl({3, 4}, {.ln = "mid"}); }), HasSubstr("ln: expected"));
}

TEST(ResidualSequential, AddsItsInput) {
  torch::nn::Linear layer(2, 2);
  ResidualSequential block(layer);
  const at::Tensor x = at::randn({2});
  EXPECT_TRUE(at::allclose(block(x), x + layer(x)));
  EXPECT_TRUE(at::allclose(block->clone()->as<ResidualSequential>()->forward(x), x + layer(x)));
}

TEST(TypedContainers, RegisterTheirModulesUnderPythonsNames) {
  TypedModuleList<torch::nn::Linear> list;
  list.push_back(torch::nn::Linear(2, 3));
  EXPECT_THAT(names_in(list), ElementsAre("0.weight", "0.bias"));
  EXPECT_EQ(list[0]->options.out_features(), 3);

  TypedModuleDict<torch::nn::Linear> heads;
  heads.insert("energy", list[0]);
  EXPECT_EQ(names_in(heads).at(0), "_module_dict._typed_moduledict_energy.weight");
  EXPECT_EQ(heads["energy"].ptr(), list[0].ptr());
  EXPECT_THAT(error_of([&] { heads["enrgy"]; }), HasSubstr(R"(did you mean "energy"?)"));
}

TEST(DTypes, HaveTheNamesThatTorchGivesThem) {
  for (const std::string& name : schema_of<DTypeConfig>().find("name")->type.choices) {
    const auto [modern, legacy] = c10::getDtypeNames(DTypeConfig{name}.torch_dtype());
    EXPECT_TRUE(name == modern || name == legacy) << name;
  }
  EXPECT_THROW(DTypeConfig{"float33"}.torch_dtype(), ConfigError);
}

}  // namespace
}  // namespace nt::test
