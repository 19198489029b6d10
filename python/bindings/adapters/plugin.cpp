#include "adapters/components.hpp"
#include "cluster/environment.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::python {
namespace {

class PyScope final : public Scope {
 public:
  explicit PyScope(py::object manager) : manager_(std::move(manager)) {
    manager_.attr("__enter__")();
  }

  ~PyScope() override {
    const auto result = py::reinterpret_steal<py::object>(
        PyObject_CallMethod(manager_.ptr(), "__exit__", "OOO", Py_None, Py_None, Py_None));
    if (!result) PyErr_WriteUnraisable(manager_.ptr());
  }

 private:
  py::object manager_;
};

class PyPrecision final : public Precision {
 public:
  explicit PyPrecision(py::handle plugin) : plugin_(py::reinterpret_borrow<py::object>(plugin)) {}

  const py::object& object() const { return plugin_; }
  std::string name() const override { return py::str(plugin_.attr("precision")); }

  std::optional<c10::ScalarType> floating_type() const override {
    const py::object type = plugin_.attr("floating_type");
    if (type.is_none()) return std::nullopt;
    return to_tensor(py::module_::import("torch").attr("empty")(0, py::arg("dtype") = type))
        .scalar_type();
  }

  std::unique_ptr<Scope> step_scope() override {
    return std::make_unique<PyScope>(plugin_.attr("forward_context")());
  }
  std::string state_key() const override { return type_name(plugin_); }
  Value state_dict() const override { return to_tree(plugin_.attr("state_dict")()); }
  void load_state_dict(const Value& state) override { plugin_.attr("load_state_dict")(state); }

 private:
  py::object plugin_;
};

}  // namespace

std::shared_ptr<Plugin> adapt_plugin(py::handle plugin) {
  if (py::isinstance<Plugin>(plugin)) return plugin.cast<std::shared_ptr<Plugin>>();
  if (py::isinstance(plugin, py::module_::import("nshtrainer.trainer.plugin").attr("Precision"))) {
    return std::make_shared<PyPrecision>(plugin);
  }
  if (py::hasattr(plugin, "_native_launch")) return to_cluster(plugin);
  throw UsageError(concat(type_name(plugin), " is not a plugin; derive it from a base class in ",
                          "nshtrainer.trainer.plugin, or use a plugin config"));
}

py::object from_precision(const Precision& precision) {
  const auto* adapter = dynamic_cast<const PyPrecision*>(&precision);
  return adapter != nullptr ? adapter->object() : py::none();
}

}  // namespace nt::python
