#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/components.hpp"
#include "adapters/hooks.hpp"

namespace nt::python {
namespace {

py::object callback_helper(const char* name) {
  return py::module_::import("nshtrainer._adapters.callbacks").attr(name);
}

class PyCallback final : public PyHooks<Callback> {
 public:
  PyCallback(py::handle callback, const py::dict& hooks)
      : PyHooks(hooks, native_of<Callback>(callback)),
        object(py::reinterpret_borrow<py::object>(callback)),
        role_(native_ ? native_->role()
                      : static_cast<Role>(callback_helper("role_of")(object).cast<int>())) {}

  Role role() const override { return role_; }

  bool is_kind_of(const Callback& other) const override {
    const auto* python = dynamic_cast<const PyCallback*>(&other);
    if (python == nullptr) return native_ && native_->is_kind_of(other);
    return py::isinstance(object, py::type::handle_of(python->object));
  }

  std::vector<std::filesystem::path> checkpoints_named(Run& run,
                                                       std::string_view keyword) override {
    return native_ ? native_->checkpoints_named(run, keyword)
                   : std::vector<std::filesystem::path>();
  }

  std::string state_key() const override {
    return py::str(py::getattr(object, "state_key", py::str(type_name(object))));
  }

  Value state_dict() const override {
    if (const py::object f = hook("state_dict")) return to_tree(f());
    return native_ ? native_->state_dict() : Value();
  }

  void load_state_dict(const Value& state) override {
    forward(
        hook("load_state_dict"), [&](const py::object& f) { f(state); }, &Callback::load_state_dict,
        state);
  }

  // clang-format off
  NT_SANITY_HOOKS(NT_PLAIN)
  NT_FORWARD(on_exception, (Run& run, const std::exception_ptr& error),
             f(from_exception(error)), run, error)
  NT_FORWARD(on_checkpoint_saved,
             (Run& run, const std::filesystem::path& path,
              const std::optional<std::filesystem::path>& metadata),
             f(path, metadata), run, path, metadata)

  py::object object;
  // clang-format on

 private:
  Role role_;
};

}  // namespace

std::shared_ptr<Callback> adapt_callback(py::handle callback, const py::dict& hooks) {
  return std::make_shared<PyCallback>(callback, hooks);
}

py::object from_callback(const std::shared_ptr<Callback>& callback) {
  if (const auto* python = dynamic_cast<const PyCallback*>(callback.get())) return python->object;
  const Callback& native = *callback;
  return callback_helper("wrap_native")(callback, class_name(typeid(native)));
}

}  // namespace nt::python
