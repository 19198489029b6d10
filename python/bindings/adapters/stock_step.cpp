#include "adapters/stock_step.hpp"

#include <c10/core/GradMode.h>

#include <algorithm>
#include <deque>

#include "nshtrainer/core/fast_paths.hpp"

namespace nt::python {
namespace {

struct StockGroup {
  Dict options;
  std::vector<ParamSlot> slots;
};

// A parameter's state, and the Python dict that it was read from.
struct StockState {
  ParamState tensors;
  py::handle owner;
  py::object source;
  size_t keys_read = 0;
};

bool is_plain_option(const Value& value) {
  if (value.is_sequence()) return std::ranges::all_of(value.as_list(), &Value::is_number);
  return value.is_null() || value.is_number() || value.kind() == Value::Kind::boolean;
}

bool read_options(py::handle group, py::handle defaults, Dict& options) {
  for (const py::handle key : defaults) {
    const py::object given = group[key];
    // NumPy's floats, which schedulers often leave, are subclasses.
    Value value = PyFloat_Check(given.ptr()) ? Value(given.cast<double>()) : to_tree(given);
    if (!is_plain_option(value)) return false;
    options[key.cast<std::string>()] = std::move(value);
  }
  const auto is = [&](const char* key, const Value& expected) {
    const Value* value = options.find(key);
    return value == nullptr || *value == expected;
  };
  const auto is_flag = [&](const char* key) { return is(key, true) || is(key, false); };
  return is("foreach", nullptr) && is("fused", nullptr) && is("capturable", false) &&
         is("differentiable", false) && is_flag("amsgrad") && is_flag("maximize") &&
         is_flag("nesterov") && is_flag("decoupled_weight_decay");
}

bool read_state(StockState& state) {
  for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(state.source)) {
    if (value.is_none()) continue;
    if (!is_plain_tensor(value)) return false;
    state.tensors.emplace(key.cast<std::string>(), to_tensor(value));
  }
  state.keys_read = state.tensors.size();
  return true;
}

bool read_slots(py::handle group, py::handle all_state, std::deque<StockState>& states,
                std::vector<ParamSlot>& slots) {
  for (const py::handle object : group["params"]) {
    if (!is_plain_tensor(object)) return false;
    const at::Tensor& param = to_tensor(object);
    const at::Tensor& grad = param.grad();
    if (!grad.defined()) continue;
    const bool wide = param.scalar_type() == at::kFloat || param.scalar_type() == at::kDouble;
    if (!wide || grad.layout() != at::kStrided) return false;
    StockState& state = states.emplace_back();
    // Indexing would leave an empty entry, which stateless SGD's own step does not.
    state.source = all_state.attr("get")(object, py::dict());
    if (!read_state(state)) return false;
    state.owner = object;
    slots.push_back({param, grad, &state.tensors});
  }
  return true;
}

// Torch updates a parameter that is listed twice once after the other, which one pass cannot.
bool repeats_a_parameter(const std::deque<StockState>& states) {
  std::vector<PyObject*> owners;
  owners.reserve(states.size());
  for (const StockState& state : states) owners.push_back(state.owner.ptr());
  std::ranges::sort(owners);
  return std::ranges::adjacent_find(owners) != owners.end();
}

}  // namespace

StockStep::StockStep(py::handle optimizer) : optimizer_(optimizer) {
  const auto helpers = py::module_::import("nshtrainer._adapters.optimizers");
  const Value name = to_tree(helpers.attr("stock_class_name")(optimizer));
  if (name == "Adam" || name == "AdamW") rule_ = adam_update;
  if (name == "SGD") rule_ = sgd_update;
  if (rule_ != nullptr) hook_tables_ = helpers.attr("step_hook_tables")(optimizer);
}

bool StockStep::applies() const {
  if (rule_ == nullptr || !fast_paths_on()) return false;
  for (const py::handle table : hook_tables_) {
    if (py::len(table) > 0) return false;
  }
  const py::dict own = optimizer_.attr("__dict__");
  if (own.contains("zero_grad")) return false;
  if (!own.contains("step")) return true;
  const py::object wrapper = own["step"];
  return py::hasattr(wrapper, "_wrapped_by_lr_sched") &&
         py::getattr(wrapper, "__wrapped__", py::none())
             .is(py::type::handle_of(optimizer_).attr("step"));
}

bool StockStep::try_step() const {
  if (!applies()) return false;
  const py::object defaults = optimizer_.attr("defaults");
  const py::object all_state = optimizer_.attr("state");
  std::vector<StockGroup> groups;
  std::deque<StockState> states;
  for (const py::handle group : optimizer_.attr("param_groups")) {
    StockGroup& read = groups.emplace_back();
    if (!read_options(group, defaults, read.options)) return false;
    if (!read_slots(group, all_state, states, read.slots)) return false;
  }
  if (repeats_a_parameter(states)) return false;
  {
    const py::gil_scoped_release released;
    const c10::NoGradGuard no_grad;
    for (StockGroup& group : groups) rule_(group.options, group.slots);
  }
  for (const StockState& state : states) {
    if (state.tensors.size() == state.keys_read) continue;
    for (const auto& [key, tensor] : state.tensors) state.source[key.c_str()] = from_tensor(tensor);
    all_state[state.owner] = state.source;
  }
  // Schedulers warn unless they see this.
  optimizer_.attr("_opt_called") = true;
  return true;
}

}  // namespace nt::python
