#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/components.hpp"
#include "adapters/hooks.hpp"
#include "nshtrainer/callbacks/interval.hpp"
#include "nshtrainer/callbacks/model_summary.hpp"
#include "nshtrainer/callbacks/progress_bar.hpp"
#include "nshtrainer/support/error.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

// What a Python subclass of a native callback reaches through `super()`.
void call_hook(Callback& callback, std::string_view name, Run& run, const py::args& args) {
  const auto batch_at = [&](size_t i) { return Batch(PyBatch{args[i]}); };
  const auto position_at = [&](size_t i) {
    BatchPosition position{args[i].cast<int64_t>()};
    if (args.size() > i + 1) position.loader = args[i + 1].cast<int64_t>();
    return position;
  };
  const auto output = [&] {
    StepOutput data = run.stage() == Stage::train ? to_training_output(args[0]) : StepOutput();
    data.data = Value::object(py::object(args[0]));
    return data;
  };
  const auto edit = [&](void (Hooks::*hook)(Run&, Dict&)) {
    Value checkpoint = to_tree(args[0]);
    (callback.*hook)(run, checkpoint.as_dict());
    args[0].attr("update")(checkpoint);
  };
  using Action = std::pair<std::string_view, std::function<void()>>;
#define NT_ACTION(hook, ...) Action{#hook, [&] { callback.hook(run __VA_OPT__(, ) __VA_ARGS__); }},
#define NT_WITH_ENTRY(hook) NT_ACTION(hook, from_value<Entry>(to_tree(args[0])))
#define NT_WITH_OPTIMIZER(hook) NT_ACTION(hook, *to_optimizer(run, args[0]))
#define NT_WITH_BATCH(hook) NT_ACTION(hook, batch_at(0), position_at(1))
#define NT_WITH_OUTPUT(hook) NT_ACTION(hook, output(), batch_at(1), position_at(2))
#define NT_WITH_CHECKPOINT(hook) Action{#hook, [&] { edit(&Hooks::hook); }},
  // clang-format off
  const auto actions = {
      NT_PLAIN_HOOKS(NT_ACTION)
      NT_SANITY_HOOKS(NT_ACTION)
      NT_ENTRY_HOOKS(NT_WITH_ENTRY)
      NT_OPTIMIZER_HOOKS(NT_WITH_OPTIMIZER)
      NT_CHECKPOINT_HOOKS(NT_WITH_CHECKPOINT)
      NT_BATCH_HOOKS(NT_WITH_BATCH, start)
      NT_BATCH_HOOKS(NT_WITH_OUTPUT, end)
      NT_ACTION(on_before_backward, to_tensor(args[0]))
      NT_ACTION(on_exception, std::make_exception_ptr(Error(py::str(args[0]))))
      NT_ACTION(on_checkpoint_saved, args[0].cast<std::filesystem::path>(),
                args[1].cast<std::optional<std::filesystem::path>>())};
  // clang-format on
  for (const auto& [hook, action] : actions) {
    if (hook == name) action();
  }
}

std::shared_ptr<Callback> make_interval_callback(const py::function& function, const Value& unit,
                                                 int64_t interval, bool skip_first,
                                                 const Value& stages) {
  const auto listed = from_value<std::vector<Stage>>(stages, "splits");
  return std::make_shared<IntervalCallback>(
      [function](Run&) { function(); },
      IntervalOptions{
          from_value<Interval>(unit), interval, skip_first, {listed.begin(), listed.end()}});
}

}  // namespace

void bind_components(py::module_& module) {
  py::class_<Callback, std::shared_ptr<Callback>>(module, "Callback")
      .def("call", &call_hook)
      .def("state_key", &Callback::state_key)
      .def("state_dict", &Callback::state_dict)
      .def("load_state_dict", &Callback::load_state_dict);
  module.def("progress_bar", [](int64_t refresh_rate, bool leave) -> std::shared_ptr<Callback> {
    return std::make_shared<ProgressBar>(refresh_rate, leave);
  });
  module.def("model_summary", [](int64_t max_depth) -> std::shared_ptr<Callback> {
    return std::make_shared<ModelSummary>(max_depth);
  });
  module.def("interval_callback", &make_interval_callback);
}

}  // namespace nt::python
