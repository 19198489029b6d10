#include "nshtrainer/checkpoint/weights.hpp"

#include <torch/nn/module.h>

#include "checkpoint/fixtures.hpp"

namespace nt::test {
namespace {

struct Scale : torch::nn::Module {
  Scale(int64_t width, double value)
      : weight(register_parameter("weight", at::full({width}, value))) {}
  at::Tensor weight;
};

}  // namespace

TEST(Weights, LoadFromAFileOfWeightsAndFromACheckpoint) {
  const TempFolder folder;
  Scale model(2, 0);
  save_state_dict(Scale(2, 1), folder.path() / "weights.pt");
  load_state_dict(model, folder.path() / "weights.pt");
  EXPECT_EQ(model.weight.sum().item<double>(), 2);

  write_file(folder.path() / "a.ckpt", file_bytes(Dict{{"state_dict", state_dict(Scale(2, 5))}}));
  load_state_dict(model, folder.path() / "a.ckpt");
  EXPECT_EQ(model.weight.sum().item<double>(), 10);
}

TEST(Weights, AWrongShapeIsNamed) {
  const TempFolder folder;
  save_state_dict(Scale(3, 1), folder.path() / "weights.pt");
  Scale model(2, 0);
  EXPECT_THAT(error_of<UsageError>([&] { load_state_dict(model, folder.path() / "weights.pt"); }),
              HasSubstr("weight: expected shape [2], got [3]"));
}

}  // namespace nt::test
