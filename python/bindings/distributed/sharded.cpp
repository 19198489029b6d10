#include "nshtrainer/distributed/sharded.hpp"

#include "adapters/optimizer.hpp"
#include "adapters/values.hpp"
#include "distributed/front_end.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt::python {
namespace {

// A `Sharder` of `nshtrainer._sharded.base`.
class PyShardedStrategy final : public ShardedStrategy {
 public:
  explicit PyShardedStrategy(py::handle sharder)
      : object(py::reinterpret_borrow<py::object>(sharder)) {}

  std::string name() const override { return py::str(object.attr("name")); }
  std::optional<LaunchOptions> launch_options() const override {
    return LaunchOptions{.timeout = from_value<Duration>(to_tree(object.attr("timeout")))};
  }

  void place(Model&, const Placement& to) override {
    call("place", from_device(to.device), from_dtype(to.floating_type));
  }
  void set_up_optimizers(Run& run) override {
    call("set_up_optimizer", from_optimizer(*run.optimizers().at(0)),
         run.precision().scales_loss());
  }
  void begin_pass(Run& run, Stage stage) override {
    ShardedStrategy::begin_pass(run, stage);
    call("begin_pass", name_of(stage));
  }
  void end_evaluation_loader() override { call("end_evaluation_loader"); }
  void finish() override { call("finish"); }

  double agree_on_weight(double own) override {
    const double agreed = ShardedStrategy::agree_on_weight(own);
    if (agreed == 0) call("skip_backward");
    return agreed;
  }
  void expect_last_backward(double) override { call("expect_last_backward"); }
  void step(Optimizer& optimizer, const Closure& closure) override {
    if (closure) closure();
    call("step", from_optimizer(optimizer));
  }

  at::Tensor own_weight(const at::Tensor& parameter) const override {
    return to_tensor(call("own_weight", from_tensor(parameter)));
  }
  at::Tensor own_gradient(const at::Tensor& parameter) const override {
    const py::object part = call("own_gradient", from_tensor(parameter));
    return part.is_none() ? at::Tensor() : to_tensor(part);
  }
  void drop_gradients(Optimizer& optimizer) override {
    call("drop_gradients", from_optimizer(optimizer));
  }

  Value weights_to_save(const Model&) const override { return to_tree(call("weights_to_save")); }
  void load_weights(Model& model, const Value& state) override {
    model.load_state_dict(to_tree(call("weights_to_load", state)));
  }
  Value state_to_save(const Optimizer& optimizer) const override {
    return to_tree(call("state_to_save", from_optimizer(optimizer)));
  }
  void load_state(Optimizer& optimizer, const Value& state) override {
    call("load_state", from_optimizer(optimizer), state);
  }

  py::object object;

 private:
  template <class... Args>
  py::object call(const char* method, const Args&... args) const {
    return object.attr(method)(args...);
  }
};

}  // namespace

std::shared_ptr<Strategy> adapt_strategy(py::handle strategy) {
  if (py::isinstance<Strategy>(strategy)) return strategy.cast<std::shared_ptr<Strategy>>();
  if (py::isinstance(strategy, py::module_::import("nshtrainer._sharded.base").attr("Sharder"))) {
    return std::make_shared<PyShardedStrategy>(strategy);
  }
  throw UsageError("create_strategy returned a " + type_name(strategy) +
                   ", which is no strategy of nshtrainer.strategies");
}

py::object from_strategy(const Strategy& strategy) {
  const auto* adapter = dynamic_cast<const PyShardedStrategy*>(&strategy);
  return adapter != nullptr ? adapter->object : py::none();
}

}  // namespace nt::python
