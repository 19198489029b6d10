#include "adapters/optimizer.hpp"

#include <pybind11/stl.h>

#include "adapters/stock_step.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt::python {
namespace {

class PyOptimizer final : public Optimizer {
 public:
  explicit PyOptimizer(py::handle optimizer)
      : object(py::reinterpret_borrow<py::object>(optimizer)), stock_(object) {}

  std::string name() const override { return type_name(object); }

  void step() override {
    if (!stock_.try_step()) object.attr("step")();
  }

  void step_with(const Closure& closure) override {
    if (stock_.applies()) {
      Optimizer::step_with(closure);
    } else {
      object.attr("step")(py::arg("closure") = PyClosure(closure).function());
    }
  }

  void zero_grad() override {
    if (stock_.applies()) {
      Optimizer::zero_grad();
    } else {
      object.attr("zero_grad")();
    }
  }

  std::vector<at::Tensor> parameters() const override {
    std::vector<at::Tensor> all;
    for (const py::handle group : groups()) {
      for (const py::handle parameter : group["params"]) all.push_back(to_tensor(parameter));
    }
    return all;
  }

  size_t group_count() const override { return py::len(groups()); }

  Value option(size_t group, const std::string& key) const override {
    const py::object value = groups()[py::int_(group)].attr("get")(key);
    const bool is_number = is_tensor(value) || PyFloat_Check(value.ptr());
    return is_number ? Value(double{py::float_(value)}) : to_tree(value);
  }

  void set_option(size_t group, const std::string& key, const Value& value) override {
    groups()[py::int_(group)][key.c_str()] = value;
  }

  Value state_dict() const override { return to_tree(object.attr("state_dict")()); }
  void load_state_dict(const Value& state) override { object.attr("load_state_dict")(state); }

  py::object object;

 private:
  py::object groups() const { return object.attr("param_groups"); }

  StockStep stock_;
};

class PyScheduler final : public Scheduler {
 public:
  explicit PyScheduler(py::object scheduler) : object(std::move(scheduler)) {}

  void step(std::optional<double> metric) override {
    const py::object step = object.attr("step");
    metric ? step(*metric) : step();
  }
  Value state_dict() const override { return to_tree(object.attr("state_dict")()); }
  void load_state_dict(const Value& state) override { object.attr("load_state_dict")(state); }

  py::object object;
};

}  // namespace

void set_optimizers(Run& run, py::handle optimizers, py::handle scheduler_configs) {
  std::vector<std::shared_ptr<Optimizer>> adapted;
  for (const py::handle optimizer : optimizers) adapted.push_back(to_optimizer(run, optimizer));
  run.optimizers() = std::move(adapted);
  run.schedulers().clear();
  for (const py::handle config : scheduler_configs) {
    const py::object scheduler = config.attr("scheduler");
    const py::object owner = py::getattr(scheduler, "optimizer", py::none());
    const bool monitors = py::bool_(config.attr("reduce_on_plateau"));
    run.schedulers().push_back(
        {.scheduler = std::make_shared<PyScheduler>(scheduler),
         .optimizer = owner.is_none() ? run.optimizers().at(0) : to_optimizer(run, owner),
         .interval =
             from_value<Interval>(to_tree(config.attr("interval")), "lr_scheduler.interval"),
         .frequency = config.attr("frequency").cast<int64_t>(),
         .monitor =
             monitors ? std::optional(config.attr("monitor").cast<std::string>()) : std::nullopt,
         .strict = py::bool_(config.attr("strict")),
         .name = config.attr("name").cast<std::optional<std::string>>()});
  }
}

std::shared_ptr<Optimizer> to_optimizer(Run& run, py::handle optimizer) {
  for (const auto& known : run.optimizers()) {
    if (from_optimizer(*known).is(optimizer)) return known;
  }
  return std::make_shared<PyOptimizer>(optimizer);
}

py::object from_optimizer(const Optimizer& optimizer) {
  return dynamic_cast<const PyOptimizer&>(optimizer).object;
}

py::object from_scheduler(const Scheduler& scheduler) {
  return dynamic_cast<const PyScheduler&>(scheduler).object;
}

PyClosure::PyClosure(const Closure& closure)
    : target_(std::make_shared<const Closure*>(&closure)),
      function_(py::cpp_function([target = target_] {
        if (*target == nullptr) throw UsageError("a closure works only during its own step");
        return from_tensor((**target)());
      })) {}

}  // namespace nt::python
