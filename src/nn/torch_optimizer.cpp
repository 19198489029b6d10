#include "nshtrainer/nn/torch_optimizer.hpp"

#include <torch/optim/optimizer.h>
#include <torch/serialize/archive.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "nshtrainer/config/schema.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

class TorchOptimizer final : public Optimizer {
 public:
  explicit TorchOptimizer(std::shared_ptr<torch::optim::Optimizer> optimizer)
      : optimizer_(std::move(optimizer)) {}

  std::string name() const override {
    const auto& optimizer = *optimizer_;
    return class_name(typeid(optimizer));
  }

  void step() override { optimizer_->step(); }
  void step_with(const Closure& closure) override { optimizer_->step(closure); }

  std::vector<at::Tensor> parameters() const override {
    std::vector<at::Tensor> all;
    for (const auto& group : optimizer_->param_groups()) {
      all.insert(all.end(), group.params().begin(), group.params().end());
    }
    return all;
  }

  size_t group_count() const override { return optimizer_->param_groups().size(); }

  Value option(size_t group, const std::string& key) const override {
    if (key == "lr") return optimizer_->param_groups().at(group).options().get_lr();
    const Value* value =
        extra_options_.contains(group) ? extra_options_.at(group).find(key) : nullptr;
    return value != nullptr ? *value : Value();
  }

  void set_option(size_t group, const std::string& key, const Value& value) override {
    if (key == "lr") {
      optimizer_->param_groups().at(group).options().set_lr(value.as_double());
    } else if (key.ends_with("_lr") || key == "name") {
      extra_options_[group][key] = value;
    } else {
      throw UsageError(concat("cannot set ", key, " of a torch::optim optimizer; use an ",
                              "OptimizerConfig instead"));
    }
  }

  // LibTorch's archive has the state but, on loading, drops the groups' options.
  Value state_dict() const override {
    torch::serialize::OutputArchive archive;
    optimizer_->save(archive);
    std::ostringstream stream;
    archive.save_to(stream);
    std::string bytes = std::move(stream).str();
    List groups;
    for (size_t group = 0; group < group_count(); ++group) {
      Dict options{{"lr", option(group, "lr")}};
      if (extra_options_.contains(group)) options.update(extra_options_.at(group));
      groups.emplace_back(std::move(options));
    }
    return Dict{{"archive", at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte).clone()},
                {"param_groups", std::move(groups)}};
  }

  void load_state_dict(const Value& state) override {
    if (state.find("archive") == nullptr) {
      throw UsageError("a torch::optim optimizer loads only its own state; use an OptimizerConfig");
    }
    if (state.at("param_groups").as_list().size() != group_count()) {
      throw UsageError(concat("the saved state of ", name(), " has other parameter groups"));
    }
    const at::Tensor bytes = as_tensor(state.at("archive")).cpu().contiguous();
    torch::serialize::InputArchive archive;
    // The state belongs where the parameters are now, wherever they were when it was saved.
    archive.load_from(static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes(),
                      shared_device());
    // Loading adds to the state that is there.
    auto previous = std::exchange(optimizer_->state(), {});
    try {
      optimizer_->load(archive);
    } catch (...) {
      optimizer_->state() = std::move(previous);
      throw;
    }
    for (size_t group = 0; group < group_count(); ++group) {
      for (const auto& [key, value] : state.at("param_groups").as_list().at(group).as_dict()) {
        set_option(group, key.as_string(), value);
      }
    }
  }

 private:
  std::optional<c10::Device> shared_device() const {
    const std::vector<at::Tensor> all = parameters();
    const auto apart = std::ranges::adjacent_find(all, std::not_equal_to(), &at::Tensor::device);
    if (all.empty() || apart != all.end()) return std::nullopt;
    return all.front().device();
  }

  std::shared_ptr<torch::optim::Optimizer> optimizer_;
  std::map<size_t, Dict> extra_options_;  // Such as the `initial_lr` that schedulers leave.
};

}  // namespace

std::shared_ptr<Optimizer> from_torch_optimizer(
    std::shared_ptr<torch::optim::Optimizer> optimizer) {
  return std::make_shared<TorchOptimizer>(std::move(optimizer));
}

}  // namespace nt
